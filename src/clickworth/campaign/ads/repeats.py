"""Telling when a line says what an earlier one did."""

from collections.abc import Iterable
from itertools import islice

from clickworth.campaign.drafts.evidence import keys_of, tokenize
from clickworth.campaign.offers.offer import Offer

_SHARED = 0.6


class Repeats:
    """Remembers the lines of one ad."""

    def __init__(self, offer: Offer) -> None:
        self._language = offer.page.language
        self._said: list[frozenset[str]] = []

    def _point(self, line: str) -> frozenset[str]:
        keys = frozenset(token.key for token in tokenize([line], self._language) if token.is_content)
        return keys - keys_of("calling", self._language) - keys_of("vague_nouns", self._language) or keys

    def add(self, line: str, *, may_reword: bool = False) -> bool:
        """Take a line unless it repeats one. One word's difference is enough with `may_reword`, or if it
        is a new figure.
        """
        point = self._point(line)
        may_reword |= any(key[0].isdigit() and all(key not in said for said in self._said) for key in point)
        for said in self._said:
            overlaps = point <= said or len(point & said) >= _SHARED * len(point | said)
            if point == said or (overlaps and not may_reword):
                return False
        self._said.append(point)
        return True

    def distinct(self, lines: Iterable[str], most: int) -> list[str]:
        """Take the first lines that repeat none before them."""
        return list(islice(filter(self.add, lines), most))
