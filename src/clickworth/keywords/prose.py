"""Keyphrases of articles and abstracts: noun phrases, ordered by a formula of eight weights."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from clickworth.keywords.candidates import MAX_WORDS, Clause, Reading, best_first
from clickworth.keywords.keyword import Keyword
from clickworth.pages import Page
from clickworth.runtime import collector_paused
from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.phrases import stemmer, words
from clickworth.text.tagging import NOUN, NUMBER

# Weights on a log scale, tuned on the training splits named in docs/keywords.md.
_REPEATS = 0.6
_WORD_REPEATS = 0.3
_LATENESS = -0.3
_RARITY = 0.6
_SINGLE_WORD = -1.8
_ACRONYM = 0.75
_CLOSES_CLAUSE = 0.3
_LEADS_IN = -0.8
"""As "number" does in "a number of sensors"."""

MOST_CHARACTERS = 150_000
"""Of a longer text, this much is read: its opening, and passages spread evenly over the rest."""
_OPENING_CHARACTERS, _PASSAGE_CHARACTERS = 10_000, 500
# From the first mark that ends a clause to the last, so that no phrase is cut.
_WHOLE_CLAUSES = re.compile(r"(?s)(?:[.,;:!?]\s|\n).*(?:[.,;:!?]\s|\n)")
_OPENING_WORDS = 10
_TYPICAL_RARITY = 4
_ACRONYM_START = re.compile(r"[A-Z][A-Z\d]")
# Not a year.
_MODEL_NUMBER = re.compile(r"(?!(?:19|20)\d\d$)\d{1,5}")
# A number after one of these is a date or a cross-reference.
_COUNTED = frozenset(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec "
    "figure figures fig figs table tables section chapter page step equation eq ref theorem lemma".split()
)
_UNITS = frozenset("inch foot gallon litre liter watt volt bit piece person seater euro dollar".split())
# Adjectives that point or praise, and name no subject.
_VAGUE = frozenset(
    "actual additional appropriate available basic better certain common conventional corresponding "
    "detailed different efficient entire first former given good great important last latter main major "
    "new next novel numerous original overall particular possible present previous proposed recent "
    "relevant significant similar simple so-called special specific subsequent successful suitable "
    "traditional typical useful well-known whole".split()
)
# What English says with a compound, these say with a preposition: "zapatos de cuero".
_COMPOUNDING_LINKS = {"ca": "de d", "es": "de", "fr": "de d à", "it": "di da", "pt": "de"}
# And these in one long word: "Hausratversicherung".
_CLOSED_COMPOUND_LANGUAGES = ("da", "de", "fi", "nl", "no", "sv")
_COMPOUND_LETTERS = 12


@dataclass(slots=True)
class _Phrase:
    lemmas: list[str]
    position: int
    is_acronym: bool
    forms: dict[str, int] = field(default_factory=dict)
    closes_clause: bool = False
    leads_in: int = 0


@collector_paused()
def rank_prose(page: Page) -> list[Keyword]:
    """Rank the text's noun phrases, best first."""
    reading = Reading.of(replace(page, text=_sampled(page.text)))
    stem = stemmer(page.language)
    phrases: dict[str, _Phrase] = {}
    position = 0
    for clause in map(_with_named_numbers, reading.clauses):
        written = clause.written
        for start, end in _spans(reading, clause):
            lemmas, text = clause.lemmas[start:end], clause.text(start, end)
            key = " ".join(map(stem, lemmas)).replace("-", " ")
            if (phrase := phrases.get(key)) is None:
                is_acronym = end - start == 1 and _ACRONYM_START.match(written[start]) is not None
                phrase = phrases[key] = _Phrase(lemmas, position + start, is_acronym)
            phrase.forms[text] = phrase.forms.get(text, 0) + 1
            if end == len(written):
                phrase.closes_clause = True
            elif written[end] == "of":
                phrase.leads_in += 1
        position += len(written)
    frequencies = word_frequencies(page.language)
    rarity = cache(lambda word: -math.log10(frequencies.get(word.casefold(), RAREST)))
    repeats = cache(lambda base: math.log(reading.counts[base] or 1))
    return best_first([_scored(phrase, page.language, rarity, repeats) for phrase in phrases.values()])


def _sampled(text: str) -> str:
    """A phrase that ranks high in a book recurs so often that a sample finds it."""
    if len(text) <= MOST_CHARACTERS:
        return text
    step = (len(text) - _OPENING_CHARACTERS) * _PASSAGE_CHARACTERS // (MOST_CHARACTERS - _OPENING_CHARACTERS)
    passages = (text[at : at + _PASSAGE_CHARACTERS] for at in range(_OPENING_CHARACTERS, len(text), step))
    whole = (found[0] for found in map(_WHOLE_CLAUSES.search, passages) if found)
    return "\n".join([text[:_OPENING_CHARACTERS].rpartition(" ")[0], *whole])


def _with_named_numbers(clause: Clause) -> Clause:
    """A number counts as a noun in a name ("iPhone 15 Pro") and before a unit ("27 inch monitor")."""
    if NUMBER not in clause.tags:
        return clause
    tags, written = list(clause.tags), ["", *clause.written, ""]
    for number in re.finditer(NUMBER, clause.tags):
        at = number.start()
        before, word, after = written[at : at + 3]
        is_name = clause.tags[at - 1 : at] == NOUN and not before.islower() and before.lower() not in _COUNTED
        is_size = after.lower() in _UNITS and clause.tags[at + 2 : at + 3] == NOUN
        if (is_name and _MODEL_NUMBER.fullmatch(word)) or is_size:
            tags[at] = NOUN
    return clause._replace(tags="".join(tags))


def _spans(reading: Reading, clause: Clause) -> Iterator[tuple[int, int]]:
    runs = reading.runs(clause)
    if links := _COMPOUNDING_LINKS.get(reading.language):
        runs = _linked(deque(runs), clause, links.split())
    for run in runs:
        for start, end in _names_apart(clause, *run):
            while end - start > 1 and _is_vague(clause, start):
                start += 1
            if len(clause.written[start]) > 1 or max(map(len, clause.written[start:end])) > 1:
                yield start, end


def _linked(runs: deque[tuple[int, int]], clause: Clause, links: list[str]) -> Iterator[tuple[int, int]]:
    while runs:
        start, end = runs.popleft()
        is_linked = runs and runs[0][0] == end + 1 and clause.written[end].lower() in links
        yield start, runs.popleft()[1] if is_linked and runs[0][1] - start <= MAX_WORDS else end


def _names_apart(clause: Clause, start: int, end: int) -> list[tuple[int, int]]:
    """A role and a name are two phrases: "film producer Ada Stone"."""
    for at in range(start + 1, end - 1):
        is_role = clause.tags[at - 1] == NOUN and clause.written[at - 1].islower()
        if is_role and all(word.istitle() for word in clause.written[at:end]):
            return [(start, at), (at, end)]
    return [(start, end)]


def _is_vague(clause: Clause, at: int) -> bool:
    """Not where it starts a name: "New York"."""
    return clause.written[at].lower() in _VAGUE and not (at and clause.written[at][0].isupper())


def _scored(
    phrase: _Phrase, language: str, rarity: Callable[[str], float], repeats: Callable[[str], float]
) -> Keyword:
    text, count = max(phrase.forms, key=phrase.forms.__getitem__), sum(phrase.forms.values())
    if language in ("ca", "fr"):
        text = text.replace(" d ", " d'")
    parts = words(text) or [text]
    is_compound = language in _CLOSED_COMPOUND_LANGUAGES and len(text) >= _COMPOUND_LETTERS
    score = (
        _REPEATS * math.log(count)
        + _WORD_REPEATS * (math.fsum(map(repeats, phrase.lemmas)) / len(phrase.lemmas))
        + _LATENESS * math.log(_OPENING_WORDS + phrase.position)
        + _RARITY * (math.fsum(map(rarity, parts)) / len(parts) - _TYPICAL_RARITY)
        + _SINGLE_WORD * (len(parts) == 1 and not is_compound)
        + _ACRONYM * phrase.is_acronym
        + _CLOSES_CLAUSE * phrase.closes_clause
        + _LEADS_IN * phrase.leads_in / count
    )
    return Keyword(text, math.exp(score))
