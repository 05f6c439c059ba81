"""Things that a long page first names far down.

The labels were made from the tops of pages, so the networks cannot have learned to value these.
"""

from collections.abc import Iterator
from itertools import islice, repeat

import numpy as np

from clickworth.keywords.keyword import Keyword
from clickworth.keywords.landing.reading import LONGEST_WORD, Gap, Reading, Zone
from clickworth.keywords.landing.words import Usage
from clickworth.text.phrases import close_variant
from clickworth.text.tagging import ADVERB, NOUN, VERB, is_english_word, word_tag

FAR_DOWN = 1000
"""Words of text."""
PLACES = (16, 23, 30, 37, 44)
"""Where in the list they go, from zero. Each takes the score of the keyword before it."""
DOUBTFUL_PLACES = (45, 46, 47)
"""For those that the page does not dwell on. Most are small print, or the names of people."""
# The mentions that stand in for a heading, where the last word is an ordinary English one and where not.
_ORDINARY_MENTIONS, _OTHER_MENTIONS = 3, 9
_LENGTHS = (2, 3, 4)
_TRIED = 30
_MIN_MENTIONS = 2
# Mentions times words, and double in a heading.
_MIN_STRESS = 6
# Words that more of the labelled sites have are those of any shop's small print.
_MAX_SITES = 12


def with_late_names(reading: Reading, usage: Usage, keywords: list[Keyword]) -> list[Keyword]:
    keywords = keywords.copy()
    sure: list[str] = []
    doubtful: list[str] = []
    said: set[str] = set()
    for text, is_dwelt_on in islice(_late_names(reading, usage), _TRIED) if keywords else ():
        stems = close_variant(text, reading.language)
        if said.isdisjoint(stems):
            said |= stems
            (sure if is_dwelt_on else doubtful).append(text)
    for place, text in (*zip(PLACES, sure, strict=False), *zip(DOUBTFUL_PLACES, doubtful, strict=False)):
        stems = close_variant(text, reading.language)
        best, rest = keywords[:place], keywords[place:]
        if not any(stems == close_variant(keyword.text, reading.language) for keyword in best):
            rest = [keyword for keyword in rest if stems != close_variant(keyword.text, reading.language)]
            keywords = [*best, Keyword(text, best[-1].score), *rest]
    return keywords


def _late_names(reading: Reading, usage: Usage) -> Iterator[tuple[str, bool]]:
    """Repeated runs whose last word is new, the most stressed first, and whether each is dwelt on."""
    start = int(reading.zones.searchsorted(Zone.LEAD)) + FAR_DOWN
    tokens, gaps = reading.tokens[start:], reading.gaps[start:]
    if len(tokens) < _LENGTHS[-1]:
        return
    stems = reading.stems[reading.tokens[:start]]
    in_heading = np.isin(reading.stems, stems[reading.zones[:start] == Zone.HEADING])
    is_new = ~np.isin(reading.stems, stems[reading.zones[:start] != Zone.HEADING])
    joined = ~reading.is_stop[tokens] & (gaps[:-1] <= Gap.SPACE)
    starts = np.flatnonzero(~reading.is_stop[tokens] & (gaps[:-1] != Gap.GLUE))
    runs = tokens[starts]
    found: list[tuple[int, int, int, int]] = []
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
        found += zip(-stress[kept], starts[first[kept]], repeat(length), counts[kept], strict=False)
    for _, at, length, count in sorted(found):
        words = [reading.words[word] for word in tokens[at : at + length]]
        separators = reading.separators[start + at + 1 : start + at + length]
        if "." not in separators and _names_a_thing(words, reading.language, usage):  # no "example.org"
            enough = _ORDINARY_MENTIONS if is_english_word(words[-1]) else _OTHER_MENTIONS
            is_dwelt_on = bool(count >= enough or in_heading[tokens[at + length - 1]])
            joints = [joint if joint == "-" else " " for joint in separators]
            yield "".join(word + joint for word, joint in zip(words, [*joints, ""], strict=True)), is_dwelt_on


def _names_a_thing(words: list[str], language: str, usage: Usage) -> bool:
    tags = [word_tag(word, language) for word in words]
    is_rare = words[-1] not in usage or usage[words[-1]][0] <= _MAX_SITES
    is_clause = any(found == VERB and word.endswith("s") for word, found in zip(words, tags, strict=True))
    spelt = all(word[0].isalpha() and 1 < len(word) <= LONGEST_WORD for word in words)
    return spelt and is_rare and tags[-1] == NOUN and tags[0] != VERB and ADVERB not in tags and not is_clause
