"""The default ranker for landing pages."""

from clickworth.keywords.landing.brand import find_brand
from clickworth.keywords.landing.ranker import Ranker, rank_landing

__all__ = ["Ranker", "find_brand", "rank_landing"]
