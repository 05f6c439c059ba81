"""Which headline will win, and when a running test can stop."""

from clickworth.headlines.experiments.advice import Summary
from clickworth.headlines.experiments.readout import Readout, read_out
from clickworth.headlines.metrics import Accuracy
from clickworth.headlines.model import HeadlineModel
from clickworth.headlines.training.classic import label_lines

__all__ = ["Accuracy", "HeadlineModel", "Readout", "Summary", "label_lines", "read_out"]
