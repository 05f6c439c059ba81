"""Every visitor's state, kept current as their events arrive."""

from clickworth.live.intake import Receipt, Refused
from clickworth.live.orders import Conversion
from clickworth.live.ranking import Ranked, Ranking
from clickworth.live.store import Prospect, Visitor, VisitorStore, Worth

__all__ = [
    "Conversion",
    "Prospect",
    "Ranked",
    "Ranking",
    "Receipt",
    "Refused",
    "Visitor",
    "VisitorStore",
    "Worth",
]
