"""Capital letters as the page writes them, without its shouting."""

import re
from collections import Counter, defaultdict

from clickworth.campaign.offer import Offer
from clickworth.text.stopwords import stop_words
from clickworth.text.tagging import is_english_word

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_SMALL_WORDS = frozenset("a an and as at by for from in of on or per the to vs with".split())
_LONGEST_ACRONYM = 5


class Casing:
    def __init__(self, offer: Offer) -> None:
        page = offer.page
        self._language = page.language
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._in_calm_text: set[str] = set()
        self._branded = {
            word.lower(): word for word in _WORD.findall(offer.brand) if word[1:] != word[1:].lower()
        }
        for line in (offer.brand, page.title, page.description, *page.text.splitlines()):
            found = _WORD.findall(line)
            for before, word, after in zip(["", *found], found, [*found[1:], ""], strict=False):
                self._spellings[word.lower()][word] += 1
                if word.isupper() and (before + after).upper() != before + after:
                    self._in_calm_text.add(word)

    def title(self, text: str) -> str:
        """English gets a capital on each main word; other languages on the first and where the page does."""
        is_typed = text.islower()  # a keyword, which has no case of its own

        def recase(match: re.Match[str]) -> str:
            word = self._branded.get(match[0].lower()) or (self._usual if is_typed else self._calm)(match[0])
            if word != word.lower() and word != word.capitalize():
                return word
            if (
                self._language == "en"
                and word.lower() in _SMALL_WORDS
                and 0 < match.start() < match.end() < len(text)
            ):
                return word.lower()
            return word[0].upper() + word[1:] if self._language == "en" or not match.start() else word

        return _WORD.sub(recase, text)

    def sentence(self, text: str) -> str:
        calm = _WORD.sub(lambda match: self._calm(match[0]), text)
        return calm[0].upper() + calm[1:] if calm.split()[0].islower() else calm

    def _usual(self, word: str) -> str:
        spellings = self._spellings.get(word)
        if (
            not spellings
            and word.endswith("s")
            and (one := self._usual(word[:-1])).isupper()
            and len(one) > 1
        ):
            return f"{one}s"
        return self._calm(spellings.most_common(1)[0][0]) if spellings else word

    def _calm(self, word: str) -> str:
        """ "FREE" and "BACKPACKS" calm down. "USB", "4K" and a name such as "NASDAQ" in a sentence stay."""
        if not (word.isupper() and len(word) > 1) or any(c.isdigit() for c in word):
            return word
        lower = word.lower()
        spellings = self._spellings.get(lower, Counter())
        others = [spelling for spelling, _ in spellings.most_common() if not spelling.isupper()]
        is_word = lower in stop_words(self._language) or (self._language == "en" and is_english_word(lower))
        if (
            len(word) <= 3
            and word in self._in_calm_text
            and lower not in _SMALL_WORDS | {"new", "all", "off"}
        ):
            return word
        if others and (is_word or spellings[others[0]] >= spellings[word]):
            return others[0]
        is_name = not is_word and (len(word) <= _LONGEST_ACRONYM or word in self._in_calm_text)
        return word if is_name else lower if is_word else word.capitalize()
