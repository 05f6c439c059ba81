"""Things that a long page first names far down.

The labels were made from the tops of pages, so the networks cannot have learned to value these.
"""

from collections.abc import Iterator

import numpy as np

from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.reading import LONGEST_WORD, Gap, Reading, Zone
from clickworth.keywords.landing.words import Usage
from clickworth.text.phrases import close_variant
from clickworth.text.tagging import ADVERB, NOUN, VERB, word_tag

FAR_DOWN = 1000
"""Words of text."""
PLACES = (16, 23, 30, 37, 44)
"""Where in the list they go, from zero. Each takes the score of the keyword before it."""
_LENGTHS = (2, 3, 4)
_MIN_MENTIONS = 2
# Mentions times words, and double in a heading.
_MIN_STRESS = 6
# Words that more of the labelled sites have are those of any shop's small print.
_MAX_SITES = 12


def with_late_names(reading: Reading, usage: Usage, keywords: list[Keyword]) -> list[Keyword]:
    keywords = keywords.copy()
    places = iter(PLACES)
    said: set[str] = set()
    for text in _late_names(reading, usage) if keywords else ():
        stems = close_variant(text, reading.language)
        if not said.isdisjoint(stems):
            continue
        said |= stems
        if (place := next(places, None)) is None:
            break
        best, rest = keywords[:place], keywords[place:]
        if not any(stems == close_variant(keyword.text, reading.language) for keyword in best):
            rest = [keyword for keyword in rest if stems != close_variant(keyword.text, reading.language)]
            keywords = [*best, Keyword(text, best[-1].score), *rest]
    return keywords


def _late_names(reading: Reading, usage: Usage) -> Iterator[str]:
    """Repeated runs of words whose last is new to the page, the most stressed first."""
    start = int(reading.zones.searchsorted(Zone.LEAD)) + FAR_DOWN
    tokens, gaps = reading.tokens[start:], reading.gaps[start:]
    if len(tokens) < _LENGTHS[-1]:
        return
    stems = reading.stems[reading.tokens[:start]]
    in_heading = np.isin(reading.stems, stems[reading.zones[:start] == Zone.HEADING])
    is_new = ~np.isin(reading.stems, stems[reading.zones[:start] != Zone.HEADING])
    joined = ~reading.is_stop[tokens] & (gaps[:-1] <= Gap.SPACE)
    starts = np.flatnonzero(~reading.is_stop[tokens] & (gaps[:-1] != Gap.GLUE))
    runs, found = tokens[starts], []
    for length in _LENGTHS:
        goes_on = np.append(joined, False)[starts + length - 1]
        starts = starts[goes_on]
        last = tokens[starts + length - 1]
        _, first, runs, counts = np.unique(
            runs[goes_on] * len(reading.words) + last,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        kept = (counts >= _MIN_MENTIONS) & is_new[last[first]] & (gaps[starts[first] + length] != Gap.GLUE)
        stress = counts * length * (1 + in_heading[last[first]])
        kept &= stress >= _MIN_STRESS
        found += [(-s, at, length) for s, at in zip(stress[kept], starts[first[kept]], strict=True)]
    for _, at, length in sorted(found):
        words = [reading.words[word] for word in tokens[at : at + length]]
        if _names_a_thing(words, reading.language, usage):
            joints = [
                joint if joint == "-" else " "
                for joint in reading.separators[start + at + 1 : start + at + length]
            ]
            yield "".join(word + joint for word, joint in zip(words, [*joints, ""], strict=True))


def _names_a_thing(words: list[str], language: str, usage: Usage) -> bool:
    tags = [word_tag(word, language) for word in words]
    is_rare = words[-1] not in usage or usage[words[-1]][0] <= _MAX_SITES
    spelt = all(word[0].isalpha() and 1 < len(word) <= LONGEST_WORD for word in words)
    return spelt and is_rare and tags[-1] == NOUN and tags[0] != VERB and ADVERB not in tags
