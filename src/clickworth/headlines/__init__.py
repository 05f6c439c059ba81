"""Which headline will win, and when a running test can stop."""

from clickworth.headlines.classic import label_lines
from clickworth.headlines.model import HeadlineModel
from clickworth.headlines.readout import Readout, read_out

__all__ = ["HeadlineModel", "Readout", "label_lines", "read_out"]
