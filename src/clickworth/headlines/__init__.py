"""Which headline will win, and when a running test can stop."""

from clickworth.headlines.experiments.readout import Readout, read_out
from clickworth.headlines.model import HeadlineModel
from clickworth.headlines.training.classic import label_lines

__all__ = ["HeadlineModel", "Readout", "label_lines", "read_out"]
