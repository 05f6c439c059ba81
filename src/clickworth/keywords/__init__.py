"""From a page to the phrases that it is about, or that are worth bidding on."""

from clickworth.keywords.exclusions import excluder
from clickworth.keywords.extract import extract_keywords
from clickworth.keywords.keyword import Keyword

__all__ = ["Keyword", "excluder", "extract_keywords"]
