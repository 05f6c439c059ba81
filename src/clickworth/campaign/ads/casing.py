"""Capital letters as the page writes them, without its shouting."""

import re
from collections import Counter, defaultdict

from clickworth.campaign.offers.offer import Offer
from clickworth.text.languages import stop_words
from clickworth.text.tagging import is_english_word

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_MID_SENTENCE = re.compile(rf"(?<=[\w,][ -]){_WORD.pattern}")
_SMALL_WORDS = frozenset("a an and as at by for from in of on or per the to vs with".split())
_EMPHASIS = frozenset("all any best big fast free new no not now off only our sale save top you your".split())
_OPENING = re.compile(r"[\w$€£#¿¡“\"'‘(*]")
_LONGEST_ACRONYM = 5


def tidy(text: str) -> str:
    """Take off bullets, trademark signs and marks of decoration at either end.

    >>> tidy("✓ Fernwright® desks →")
    'Fernwright desks'
    """
    text = " ".join(
        (text if text.isascii() else re.sub("[®™©\u200b\xad]", "", text).replace("‑", "-")).split()
    )
    return (text[start.start() :] if (start := _OPENING.search(text)) else "").rstrip(" →›»>")


class Casing:
    """The capitals of one page."""

    def __init__(self, offer: Offer) -> None:
        page = offer.page
        self._language = page.language
        self._branded = {w.lower(): w for w in _WORD.findall(offer.brand) if w[1:] != w[1:].lower()}
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._in_prose: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._capitals_by_choice: set[str] = set()
        self._brand = offer.shown_brand
        for line in (offer.brand, page.title, page.description, *page.text.splitlines()):
            found = _WORD.findall(line)
            for place, word in enumerate(found):
                # A capital that starts a line says little about the word.
                self._spellings[word.lower()][word] += 3 if place or not word.istitle() else 1
            if 2 * sum(map(str.islower, found)) > len(found):
                for word in _MID_SENTENCE.findall(line):
                    self._in_prose[word.lower()][word] += 1
            capitals = [word for word in found if word.isupper()]
            if 2 * len(capitals) <= len(found):
                self._capitals_by_choice.update(capitals)

    def title(self, text: str) -> str:
        """English gets a capital on each main word; other languages on the first and where the page does."""
        is_typed = text.islower()  # a keyword, which has no case of its own

        def recase(match: re.Match[str]) -> str:
            word = self._branded.get(match[0].lower()) or (self._usual if is_typed else self._calm)(match[0])
            if word[1:] != word[1:].lower() or word.isupper():
                return word
            if match.start() and (
                self._language != "en" or (text[match.start() - 1] == "-" and len(word) < 3)
            ):
                return word
            is_small = word.lower() in _SMALL_WORDS and 0 < match.start() < match.end() < len(text)
            return word.lower() if is_small else word[0].upper() + word[1:]

        return _WORD.sub(recase, text)

    def sentence(self, text: str) -> str:
        """A heading loses the capitals that a sentence would not have."""
        calm = _WORD.sub(lambda match: self._calm(match[0]), text)
        if not any(word.islower() and word not in _SMALL_WORDS for word in _WORD.findall(calm)):
            return self.lowered(calm)
        return calm[0].upper() + calm[1:] if calm.split()[0].islower() else calm

    def lowered(self, title: str) -> str:
        """Turn an English title into a sentence, in which only names keep their capitals."""

        def recase(match: re.Match[str]) -> str:
            word, lower = match[0], match[0].lower()
            if not match.start() or word != word.capitalize() or len(word) == 1:
                return word
            spellings = self._in_prose.get(lower)
            is_plain = 2 * spellings[lower] >= spellings[word] if spellings else False
            is_common = is_english_word(lower) or is_english_word(lower.removesuffix("s"))
            return lower if is_plain or (is_common and not self._is_in_a_name(word, title)) else word

        text = _WORD.sub(recase, title) if self._language == "en" else title
        return (
            re.sub(rf"(?i)\b{re.escape(self._brand)}\b", lambda _: self._brand, text) if self._brand else text
        )

    def _is_in_a_name(self, word: str, title: str) -> bool:
        """As "Fort" is in "Fort Lauderdale": beside a word that is never in lower case."""
        pairs = re.findall(rf"(?=\b{word} (\w+))|(\w+) (?={word}\b)", title)
        neighbours = (other for pair in pairs for other in pair if other.istitle())
        is_capitalised = self._in_prose.get(word.lower(), Counter())[word] > 0
        return is_capitalised and any(not is_english_word(other.lower()) for other in neighbours)

    def shouted(self, text: str) -> str | None:
        """Find a word that is in capitals only for emphasis."""
        capitals = (
            word for word in _WORD.findall(text) if word.isupper() and word not in self._branded.values()
        )
        return next((word for word in capitals if self._is_shouted(word)), None)

    def _is_shouted(self, word: str) -> bool:
        lower = word.lower()
        is_ordinary = lower in _EMPHASIS or (
            len(word) > 3 and (self._language != "en" or is_english_word(lower))
        )
        return is_ordinary and self._calm(word) != word

    def _usual(self, word: str) -> str:
        spellings = self._spellings.get(word)
        if (
            not spellings
            and word.endswith("s")
            and (one := self._usual(word[:-1])).isupper()
            and len(one) > 1
        ):
            return f"{one}s"
        usual = self._calm(spellings.most_common(1)[0][0]) if spellings else word
        # A programme called "GO REPAIR!" does not make every repair its own.
        return word if usual.isupper() and len(word) > _LONGEST_ACRONYM and is_english_word(word) else usual

    def _calm(self, word: str) -> str:
        """Shouting such as FREE or BACKPACKS calms down. USB, 4K and a name like NASDAQ stay."""
        if not (word.isupper() and len(word) > 1) or any(c.isdigit() for c in word):
            return word
        lower = word.lower()
        if lower in _EMPHASIS | _SMALL_WORDS and self._language == "en":
            return lower
        spellings = self._spellings.get(lower, Counter())
        other = next((spelling for spelling, _ in spellings.most_common() if not spelling.isupper()), None)
        is_usual = other is None or spellings[word] > spellings[other]
        if word in self._capitals_by_choice and (is_usual or len(word) <= 3):
            return word
        is_ordinary = lower in stop_words(self._language) or (
            self._language == "en" and is_english_word(lower)
        )
        if is_usual and not is_ordinary and len(word) <= _LONGEST_ACRONYM:
            return word
        return other or (lower if is_ordinary else word.capitalize())
