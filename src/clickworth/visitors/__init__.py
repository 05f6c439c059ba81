"""What each visitor is worth, learned from a site's raw events."""

from clickworth.visitors.evaluation import Evaluation
from clickworth.visitors.live import LiveVisitors
from clickworth.visitors.model import VisitorModel
from clickworth.visitors.predictor import VECTOR, Outlook
from clickworth.visitors.questions import ANSWERS
from clickworth.visitors.vocabulary import Event

__all__ = ["ANSWERS", "VECTOR", "Evaluation", "Event", "LiveVisitors", "Outlook", "VisitorModel"]
