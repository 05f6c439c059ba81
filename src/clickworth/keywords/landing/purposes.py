"""Phrases that are glued together across the "to" of a purpose, as in "hire a skip to clear rubble"."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clickworth.keywords.landing.lexicon import shipped_lexicon
from clickworth.keywords.landing.network import Flags
from clickworth.keywords.landing.reading import Gap, Reading, Zone
from clickworth.text.phrases import stemmer
from clickworth.text.tagging import can_be_verb

_stem = stemmer("en")
_ARTICLES = frozenset(("a", "an", "the", "our", "your"))
_LONGEST_OBJECT = 3


class Purposes:
    """What an English page says only of a purpose. The networks see where words stand, but no clauses."""

    def __init__(self, reading: Reading) -> None:
        self._clauses: dict[str, set[int]] = defaultdict(set)
        self._bound: set[str] = set()
        if not (is_verb := _purpose_verbs(reading)).any():  # as on most pages
            return
        opens = is_verb | (reading.gaps[:-1] > Gap.SPACE)
        clauses, phrases = opens.cumsum(), (opens | reading.is_link[reading.tokens]).cumsum()
        stems = np.array([_stem(word) for word in reading.words])[reading.tokens]
        said = ~reading.is_stop[reading.tokens] & (reading.zones != Zone.URL)
        # A name or a place goes with anything, and a title without a purpose is made of such words.
        in_title = reading.zones <= Zone.TITLE_REST
        is_name = np.isin(reading.zones, [Zone.BRAND, Zone.PLACE]) | (in_title & ~is_verb[in_title].any())
        said &= ~np.isin(stems, stems[is_name])

        for stem, clause in zip(stems[said].tolist(), clauses[said].tolist(), strict=True):
            self._clauses[stem].add(clause)
        in_purpose = np.isin(phrases, phrases[is_verb])
        self._bound = set(stems[said & in_purpose].tolist()) - set(stems[said & ~in_purpose].tolist())
        self._verbs = self._bound.intersection(stems[is_verb].tolist())

    def is_glued(self, words: Sequence[str]) -> bool:
        """As in "hire rubble" and "clear rubble book". A noun may lead another: "rubble skip"."""
        if not self._bound:
            return False
        stems = [_stem(word) for word in words]
        return any(
            (stems[at] in self._bound or not self._verbs.isdisjoint(stems[:at]))
            and self._are_strangers(words[at - 1], words[at])
            for at in range(1, len(words))
        )

    def _are_strangers(self, first: str, second: str) -> bool:
        """The page has both, never in one clause, and people do not search for one after the other."""
        clauses = [self._clauses.get(_stem(word)) for word in (first, second)]
        if not clauses[0] or not clauses[1] or clauses[0] & clauses[1]:
            return False
        rows = shipped_lexicon().find([first, second])
        return not shipped_lexicon().adjacent.get(rows[:1], rows[1:]).any()


def _purpose_verbs(reading: Reading) -> Flags:
    """Mark the word after the "to" of each purpose."""
    words = [reading.words[token] for token in reading.tokens.tolist()]
    opens, is_verb = reading.gaps[:-1] > Gap.SPACE, np.zeros(len(words), bool)
    for at in (at for at, word in enumerate(words[:-1], 1) if word == "to"):
        starts = range(max(at - 3 - _LONGEST_OBJECT, 0), at - 3)
        is_verb[at] = any(_is_purpose(words[s : at + 1]) and not opens[s + 1 : at + 1].any() for s in starts)
    return is_verb


def _is_purpose(words: Sequence[str]) -> bool:
    """A verb, its object, "to" and a verb. "Made to measure" and "a guide to water filters" are none."""
    return words[1] in _ARTICLES and can_be_verb(words[0]) and can_be_verb(words[-1])
