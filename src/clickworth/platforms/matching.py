"""Whether a negative keyword blocks a search."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar

from clickworth.text.phrases import close_variant, stemmer, words

MATCH_TYPES = EXACT, PHRASE, BROAD = "Exact", "Phrase", "Broad"


class NegativeKeyword(Protocol):
    """Anything with a negative's text and its match type, one of `MATCH_TYPES`."""

    @property
    def text(self) -> str: ...
    @property
    def match(self) -> str: ...


Negative = TypeVar("Negative", bound=NegativeKeyword)


def blocks(negative: str, match: str, search: str, *, variants: str | None = None) -> bool:
    """Say whether a negative keyword keeps ads from showing on a search.

    An exact negative blocks its words alone, a phrase blocks them in their order, and a broad one in any
    order. Google and Microsoft match no plurals or other close variants of a negative.

    >>> [blocks("free desk", match, "desk free delivery") for match in ("Exact", "Phrase", "Broad")]
    [False, False, True]

    With a language as `variants`, word order and endings are ignored too. That errs towards "blocks", so it
    is the test for a negative that we propose.

    >>> blocks("job", "Phrase", "desk jobs"), blocks("job", "Phrase", "desk jobs", variants="en")
    (False, True)
    """
    if match not in MATCH_TYPES:
        raise ValueError(f"A match type is one of {MATCH_TYPES}, not {match!r}.")
    needed, said = _tokens(negative, variants), _tokens(search, variants)
    if not needed:
        return False
    if match == EXACT and variants:
        return close_variant(negative, variants) == close_variant(search, variants)
    if match == EXACT:
        return needed == said
    if match == BROAD or variants:
        return set(needed) <= set(said)
    return f" {' '.join(needed)} " in f" {' '.join(said)} "


class NegativeIndex(Generic[Negative]):
    """Many negatives, arranged so that those which `blocks` a search are found without trying them all.

    >>> from types import SimpleNamespace as Negative
    >>> index = NegativeIndex([Negative(text="jobs", match="Broad"), Negative(text="desk", match="Exact")])
    >>> [negative.text for negative in index.blocking("desk jobs")]
    ['jobs']
    """

    def __init__(self, negatives: Iterable[Negative], *, variants: str | None = None) -> None:
        self._variants = variants
        self._exact: defaultdict[frozenset[str], list[Negative]] = defaultdict(list)
        self._by_word: defaultdict[str, list[Negative]] = defaultdict(list)
        for negative in negatives:
            if negative.match == EXACT:
                self._exact[self._key(negative.text)].append(negative)
            elif needed := _tokens(negative.text, variants):
                self._by_word[max(needed, key=len)].append(negative)  # a long word is in few searches

    def blocking(self, search: str) -> list[Negative]:
        """List the negatives that block this search."""
        likely = list(self._exact.get(self._key(search), ())) if self._exact else []
        for word in dict.fromkeys(_tokens(search, self._variants)):
            likely += self._by_word.get(word, ())
        return [n for n in likely if blocks(n.text, n.match, search, variants=self._variants)]

    def _key(self, text: str) -> frozenset[str]:
        return close_variant(text, self._variants) if self._variants else frozenset(words(text))


def _tokens(text: str, variants: str | None) -> list[str]:
    return list(map(stemmer(variants), words(text))) if variants else words(text)
