"""What each visitor is worth, learned from a site's raw events."""

from clickworth.visitors.evaluation.check import ModelCheck
from clickworth.visitors.evaluation.report import Evaluation
from clickworth.visitors.live import LiveVisitors
from clickworth.visitors.model import VisitorModel
from clickworth.visitors.network.questions import ANSWERS
from clickworth.visitors.network.vocabulary import Event
from clickworth.visitors.value.predictor import VECTOR, Outlook

__all__ = [
    "ANSWERS",
    "VECTOR",
    "Evaluation",
    "Event",
    "LiveVisitors",
    "ModelCheck",
    "Outlook",
    "VisitorModel",
]
