"""From a landing page to the people most likely to convert, through the pages that they visited."""

from clickworth.audience.draft import Added, Removed
from clickworth.audience.gains import Evaluation
from clickworth.audience.index import AudienceIndex

__all__ = ["Added", "AudienceIndex", "Evaluation", "Removed"]
