"""From a landing page to the people most likely to convert, through the pages that they visited."""

from clickworth.audience.evaluation.gains import Evaluation
from clickworth.audience.index import AudienceIndex
from clickworth.audience.indexing.changes import Added, Removed

__all__ = ["Added", "AudienceIndex", "Evaluation", "Removed"]
