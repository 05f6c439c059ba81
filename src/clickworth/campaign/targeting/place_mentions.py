"""The places that a page names, and how likely each name is to mean a place at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from clickworth.campaign.targeting.place_names import COUNTRIES_WITH_STATES
from clickworth.campaign.targeting.places import countries_by_key
from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.languages import word_list
from clickworth.text.places import Place, find_places, place_key, regions_of
from clickworth.text.tagging import is_english_word

Zone = Literal["title", "description", "heading", "address", "served", "text"]

_WORD = re.compile(r"[^\W_]+(?:['’](?!s\b)[^\W_]+|(?<=\b\w)(?:\.\w\b)+)*")
_WITHIN_NAME = re.compile(r"\.? |-")
_BEFORE_REGION = re.compile(r"\.?,? |,| ?\(")
_POSTCODE_AFTER = re.compile(
    r",? (?:[A-Z][a-z]+,? ){0,2}(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    r"|[ ,-]+\d{4,6}\b(?<!\b20[0-3]\d)(?<!\b19\d\d)"
)
_POSTCODE_BEFORE = re.compile(r"(?:^|[,|–-] ?|\d\w? )(?!20[0-3]\d |19\d\d )\d{4,5}(?: ?[A-Z]{2})?,? $")
_LONGEST_NAME, _WELL_KNOWN, _CITY = 4, 150_000, 1_000_000
_BARE, _DICTIONARY_WORD = 0.6, 0.25
# A place's name makes up about this share of running text for each of its people: Denver, Leeds and Perth
# all fit. A name that is much commoner than that, as "Mobile" and "Murphy" are, mostly means something else.
_SHARE_PER_PERSON, _FEWEST_PEOPLE, _PAIR_SHARE = 2e-11, 3000, 0.02
_AFTER_PREPOSITION, _LEAST_AFTER_PREPOSITION, _ORDINARY_WORD, _IN_BRAND, _IN_LONGER_NAME = (
    8,
    0.3,
    0.05,
    0.3,
    0.1,
)


@dataclass(frozen=True)
class Mention:
    """A name on a page, and the places that it may mean, the most populous first."""

    zone: Zone
    places: tuple[Place, ...]
    chance: float
    """That the name means a place here."""
    is_address: bool = False
    """A postcode stands beside it."""
    is_qualified: bool = False
    """Its region or country follows it."""
    is_bare: bool = False
    """Nothing beside it says that it is a place, so it may as well name a sofa."""


@dataclass(frozen=True)
class _Line:
    text: str
    words: list[re.Match[str]]
    keys: list[str]

    @classmethod
    def of(cls, text: str) -> "_Line":
        found = list(_WORD.finditer(text))
        return cls(
            text, found, [word[0].lower() if word[0].islower() else place_key(word[0]) for word in found]
        )

    def gap(self, at: int) -> str:
        """Give what stands between a word and the one before."""
        return self.text[self.words[at - 1].end() : self.words[at].start()]

    def names(self, start: int, any_case: bool) -> Iterator[tuple[int, str]]:
        """Yield the end and the key of each run of words from `start` that may be a name, shortest first."""
        for end in range(start, min(start + _LONGEST_NAME, len(self.words))):
            if end > start and not _WITHIN_NAME.fullmatch(self.gap(end)):
                return
            if any_case or self.words[end][0][0].isupper():
                yield end + 1, " ".join(self.keys[start : end + 1])
            elif end == start:
                return


def find_mentions(zones: Mapping[Zone, Sequence[str]], language: str, brand: str = "") -> list[Mention]:
    """Find the places that each part of a page names.

    >>> [found] = find_mentions({"title": ["Osprey Packs Sold in Monroe, NY"]}, "en", brand="Osprey")[1:2]
    >>> [(place.name, place.region) for place in found.places], found.chance
    ([('Monroe', 'New York')], 1.0)
    """
    lines = [(zone, _Line.of(text)) for zone, texts in zones.items() for text in texts]
    prepositions = word_list("before_places", language)

    def names(zone: Zone, line: _Line, at: int) -> list[tuple[int, str]]:
        is_lead = zone in ("title", "description") and at > 0 and line.keys[at - 1] in prepositions
        return list(line.names(at, is_lead or zone in ("address", "served")))

    runs = [[names(zone, line, at) for at in range(len(line.words))] for zone, line in lines]
    known = find_places(key for line in runs for run in line for _, key in run if not key.isdigit())
    lower = {word[0] for _, line in lines for word in line.words if word[0].islower()}
    reader = _Reader(language, f" {place_key(brand)} ", lower)
    mentions = []
    for (zone, line), starts in zip(lines, runs, strict=True):
        done = 0
        for start, run in enumerate(starts):
            if start >= done and (found := [(end, key) for end, key in run if key in known]):
                end, key = found[-1]
                mention, done = reader.read(zone, line, start, end, known[key])
                mentions += [mention] if mention else []
    return mentions


@dataclass(frozen=True)
class _Reader:
    language: str
    brand: str
    lower_case: set[str]
    """The words that the page also writes without a capital."""

    def read(
        self, zone: Zone, line: _Line, start: int, end: int, places: list[Place]
    ) -> tuple[Mention | None, int]:
        """Judge the name from word `start` to `end`, and give the word at which to go on."""
        key, before = places[0].key, line.keys[start - 1] if start else ""
        inside, after = _narrowed(line, end, places)
        has_postcode = bool(
            _POSTCODE_AFTER.match(line.text, line.words[after - 1].end())
            or _POSTCODE_BEFORE.search(line.text[: line.words[start].start()][-16:])
        )
        is_address = has_postcode or zone == "address"
        if " ".join(line.keys[max(start - 2, 0) : start]) in word_list("before_origins", self.language):
            return None, after
        if inside:
            is_sure = is_address or "," in line.gap(end) or self._chance(places) > _ORDINARY_WORD**2
            return Mention(
                zone, tuple(inside), 1.0 if is_sure else _ORDINARY_WORD, is_address, is_sure
            ), after
        if _is_before_state(line, end) and places[0].kind != "region":  # a namesake that the gazetteer lacks
            return None, end
        if len(key) < 3 or (key != "georgia" and key in countries_by_key()):
            return None, end
        chance = self._chance(places)
        follows = line.keys[end] if end < len(line.keys) and line.gap(end) == " " else ""
        if follows in word_list("after_street_names", self.language):
            return None, end
        is_placed = has_postcode or (
            before in word_list("before_places", self.language) and line.gap(start) == " "
        )
        is_listed = zone in ("address", "served")
        if is_listed:
            is_whole_part = not follows and (start == 0 or "," in line.gap(start))
            chance = 1.0 if is_whole_part else chance * _IN_LONGER_NAME
        elif is_placed:
            is_ordinary = chance < _ORDINARY_WORD**2 or (key in self.lower_case and chance < _ORDINARY_WORD)
            chance = max(chance * _AFTER_PREPOSITION, 0 if is_ordinary else _LEAST_AFTER_PREPOSITION)
        elif f" {key} " in self.brand:
            chance *= _IN_BRAND
        elif places[0].population < _WELL_KNOWN:  # people and products are named like small towns
            is_surname = (
                zone == "text" and start and line.gap(start) == " " and line.words[start - 1][0].istitle()
            )
            chance *= _IN_LONGER_NAME if is_surname else _BARE
        is_bare = not (is_placed or is_listed)
        if is_bare and self.language == "en" and is_english_word(key):  # "Pest", "Buffalo"
            chance *= _DICTIONARY_WORD
        return Mention(zone, tuple(places), min(chance, 1.0), is_address, is_bare=is_bare), end

    def _chance(self, places: list[Place]) -> float:
        """Compare how often the name is written with how often its places would make it so."""
        parts, frequencies = places[0].key.split(), word_frequencies(self.language)
        share = min(frequencies.get(part, RAREST) for part in parts) * (_PAIR_SHARE if parts[1:] else 1)
        people = max(sum(place.population for place in places if not place.is_alias), _FEWEST_PEOPLE)
        people = max(people, places[0].population // 3)
        chance = min(people * _SHARE_PER_PERSON / share, 1.0)
        is_ordinary = self.lower_case.issuperset(parts) and people < _CITY
        return chance * (_ORDINARY_WORD if is_ordinary and chance < 1 else 1)


def _is_before_state(line: _Line, end: int) -> bool:
    if end == len(line.words) or line.text.isupper() or line.gap(end) not in (" ", ", "):
        return False
    return any(line.words[end][0] == state.region_code for state in regions_of("US"))


def _narrowed(line: _Line, end: int, places: list[Place]) -> tuple[list[Place], int]:
    """Keep the places whose region or country follows their name, and give the word after that."""
    if end < len(line.words) and _BEFORE_REGION.fullmatch(line.gap(end)):
        word, has_comma = line.words[end][0], "," in line.gap(end)
        for after, key in reversed(list(line.names(end, False))):
            # In a line of capitals, "IN" and "OR" are words.
            is_code = after == end + 1 and (has_comma or (word.isupper() and not line.text.isupper()))
            inside = [
                place
                for place in places
                if place.kind != "region"
                and (
                    (is_code and place.country in COUNTRIES_WITH_STATES and key == place.region_code.lower())
                    or key in (place_key(place.region), place_key(place.county))
                    or (key != place.key and countries_by_key().get(key) == place.country)
                )
            ]
            if inside:
                return inside, after
    return [], end
