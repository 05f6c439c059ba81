"""The page's own words that an ad can quote: whole phrases and whole sentences."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from clickworth.campaign.ads.casing import Casing
from clickworth.campaign.ads.phrasing import (
    CONDITION,
    NEGATION,
    PITCH,
    SELLING_POINT,
    is_whole,
    speaks_for_the_offer,
    tidy,
)
from clickworth.campaign.offers.offer import Offer
from clickworth.platforms.limits import DESCRIPTION_WIDTH, HEADLINE_WIDTH, width
from clickworth.text.phrases import linking_words, normal, words

# How much a place on the page vouches for a snippet, on the scale of a cosine.
_TITLE, _SUMMARY, _SELLING, _PITCH, _HEADING = 0.5, 0.5, 0.4, 0.25, -0.1
_MOST_LINES = 400
_TILE_REPEATS = 3
_LEADING_KEYWORDS = 10
_SHORTEST_DESCRIPTION = 35
_LONGEST_PROMISE = 40
_STOPS = (".", "!", "。")
_PARTS = re.compile(r"\s*[|•·»｜]\s*|\s+[-–—/]\s+|:\s+|—")
_SENTENCES = re.compile(
    r"(?<=[^\W\d_][^\W_][.!?])(?<!\b[SDM][tr]\.)(?<!Inc\.)(?<!vs\.)\s+(?=[^a-z])|(?<=[\d%)][.!?])\s+(?=[A-Z])|(?<=[。！])"
)
_NOT_IN_HEADLINES = re.compile(r"[!?]|\w\.(?:com?|net|org|[a-z]{2}$)|\w{3}\. ")
_DATED = re.compile(r"(?i)(?<!since )\b20[12]\d\b")
_AND = re.compile(r",? (?:and|&|und|y|et|e|en) |, ")
# "Most drivers are insured" promises nothing.
_ABOUT_OTHERS = re.compile(r"(?i)(?!we\b|our\b).*\b(?:is|are|was|were|have|has)\b")
_FOR_SOME_ONLY = re.compile(r"(?i)\b(?:only|premium|members?)\b")
_COMMA = re.compile(r",\s+")
# Where an English sentence has said its piece, and goes on only to add to it.
_AFTERTHOUGHT = re.compile(
    r"\s*[—–;]\s*|\s+-\s+|,\s+(?=(?:so|which|including|plus|all|from|whether|perfect|ideal|"
    r"(?:mak|help|giv|ensur|offer|provid|allow|featur|deliver|keep|bring)ing)\b)"
    r"|\s+(?=(?:that (?:\w+s|will|can|are)|to help|designed (?:to|for)|so you|while \w+ing)\b)"
)
# An opening that the sentence does not need: "Whether you sit or stand, our desks..."
_PREAMBLE = re.compile(r"(?:Whether|From|At|No matter)\b[^.]*?,\s+(?=(?:you['’]ll|we|our)\b)")
_OPENS_WITH_A_CLAUSE = re.compile(r"(?i)(?:if|when|whether|from|with|for|at|in|as|by|while|\w+ed|\w+ing)\b")


@dataclass(frozen=True)
class Snippet:
    text: str
    weight: float


class Snippets:
    def __init__(self, offer: Offer, casing: Casing) -> None:
        self._offer, self._page, self._casing = offer, offer.page, casing
        self._lines = offer.page.text.splitlines()[:_MOST_LINES]
        self._topic = offer.variant(" ".join(k.text for k in offer.keywords[:_LEADING_KEYWORDS]))
        keywords = (k.text for k in offer.keywords[: 3 * _LEADING_KEYWORDS] if not offer.names_brand(k.text))
        self._keywords = set(map(offer.variant, keywords))
        self._all_text = normal(" ".join([offer.page.title, offer.page.description, offer.page.text]))

    def headlines(self) -> list[Snippet]:
        return [phrase for phrase in self._quotable_phrases if width(phrase.text) <= HEADLINE_WIDTH]

    def long_promises(self) -> list[str]:
        """Those too long for a headline. A description can hold them in a row of phrases."""
        return [phrase.text for phrase in self._quotable_phrases if width(phrase.text) > HEADLINE_WIDTH]

    @cached_property
    def _quotable_phrases(self) -> list[Snippet]:
        found = []
        for text, weight in self._phrases():
            text = tidy(text).rstrip(".!。")
            is_sized = width(text) <= HEADLINE_WIDTH or (
                width(text) <= _LONGEST_PROMISE and _is_promise(text)
            )
            if is_sized and not _NOT_IN_HEADLINES.search(text) and self.can_quote(text):
                found.append(Snippet(self._casing.title(text), weight))
        return found

    def descriptions(self) -> list[Snippet]:
        found = []
        for sentence, weight in self._sentences():
            text = self._shortened(tidy(sentence)).rstrip(".!")
            text += "" if text.endswith("。") else "."
            is_sized = _SHORTEST_DESCRIPTION <= width(text) <= DESCRIPTION_WIDTH
            if (
                is_sized
                and not re.search("[!?]", text)
                and not text[0].islower()
                and self.can_quote(text[:-1])
            ):
                found.append(Snippet(self._casing.sentence(text), weight))
        return found

    def _phrases(self) -> Iterator[tuple[str, float]]:
        page = self._page
        names = [product.name for product in page.products] if len(page.products) == 1 else []
        for title in (*self._offer.titles[:2], *names):
            for part in self._title_parts(title):
                is_about = self._is_on_topic(part) if len(words(part)) > 1 else self._holds_a_keyword(part)
                if is_about or _is_promise(part):
                    yield part, _TITLE
        for sentence in _SENTENCES.split(page.description):
            if len(words(sentence)) > 2 and sentence.endswith(_STOPS):
                yield from ((text, _SELLING) for text in _promises(sentence) or [sentence])
        for line, count in Counter(self._whole_lines()).items():
            # A promise that is repeated stands on product tiles, and holds only for those products.
            for sentence in _SENTENCES.split(line) if count < _TILE_REPEATS else []:
                yield from ((promise, _SELLING) for promise in _promises(sentence))
        for heading in page.headings[:_MOST_LINES]:
            # Figures in a subheading belong to what stands under it: another product, or one plan of several.
            is_plain = not re.search(
                r"[\d(:]|^(?:how|what|why|who|where|more|other|about)\b", heading.text, re.I
            )
            if heading.level in (2, 3) and is_plain and self._holds_a_keyword(heading.text):
                yield heading.text, _HEADING

    def _title_parts(self, title: str) -> Iterator[str]:
        """Split at bars and dashes, and a part that is still too long at commas between whole phrases."""
        parts = _PARTS.split(title)
        for part, following in zip(parts, [*parts[1:], ""], strict=True):
            if self._continues(following):
                continue
            pieces = _COMMA.split(part)
            is_list = any(len(piece.split()) < 2 or self._continues(piece) for piece in pieces)
            yield from [part] if is_list or width(part) <= HEADLINE_WIDTH else pieces

    def _sentences(self) -> Iterator[tuple[str, float]]:
        summary = self._page.description
        # Shops often make the summary by cutting the text off after so many letters.
        is_cut_off = re.search(rf"{re.escape(summary[-40:])} ?[a-z]", self._page.text)
        if width(summary) <= DESCRIPTION_WIDTH and not is_cut_off:
            yield summary, _SUMMARY
        else:
            yield from ((s, _SUMMARY) for s in _SENTENCES.split(summary) if s.endswith(_STOPS))
        headings = {heading.text for heading in self._page.headings if heading.level == 1}
        for line in self._whole_lines():
            for sentence in _SENTENCES.split(line):
                if sentence in headings or (sentence.endswith(_STOPS) and self._sells(tidy(sentence))):
                    yield sentence, _PITCH

    def _sells(self, sentence: str) -> bool:
        """Most of a page explains, warns or tells a story. Only what makes the offer suits an ad."""
        return self._pitches(sentence) and not (_denies(sentence) or _DATED.search(sentence))

    def _pitches(self, sentence: str) -> bool:
        if self._page.language != "en":
            return self._holds_a_keyword(sentence)
        brand = re.escape(self._offer.brand)
        by_name = brand and re.match(rf"(?i)(?:an? |the )?{brand}(?! \w+ed\b)\b", sentence)
        subject = re.match(
            r"(?:The|This) ((?:\S+ ){1,5})(?:is|are|has|have|features?|offers?|comes?) ", sentence
        )
        is_pitch = by_name or PITCH.match(sentence) or (subject and self._holds_a_keyword(subject[1]))
        return bool(is_pitch and (self._is_on_topic(sentence) or SELLING_POINT.search(sentence)))

    def _whole_lines(self) -> Iterator[str]:
        """Not those that the next line finishes or their heading restricts, nor customers' own words."""
        headings, is_restricted = (
            {heading.text for heading in self._page.headings if heading.level > 1},
            False,
        )
        for line, following in zip(self._lines, [*self._lines[1:], ""], strict=False):
            is_restricted = bool(_FOR_SOME_ONLY.search(line)) if line in headings else is_restricted
            is_finished = line.endswith(_STOPS) or not self._continues(following)
            is_quoted = re.search(r"^[\"“„«]|\bI(?:['’]\w+)? [a-z]", line)
            if is_finished and not is_quoted and not (is_restricted and SELLING_POINT.search(line)):
                yield line

    def _shortened(self, sentence: str) -> str:
        """A sentence that is too long, without its afterthought, if that holds no condition."""
        if width(sentence) <= DESCRIPTION_WIDTH or self._page.language != "en":
            return sentence
        if preamble := _PREAMBLE.match(sentence):
            rest = sentence[preamble.end() :]
            return self._shortened(rest[0].upper() + rest[1:])
        for cut in reversed(list(_AFTERTHOUGHT.finditer(sentence, 0, DESCRIPTION_WIDTH + 12))):
            kept, rest = sentence[: cut.start()], sentence[cut.end() :]
            has_main_clause = re.search(r", (?:we|our|you|the)\b", kept)
            is_clause = (_OPENS_WITH_A_CLAUSE.match(kept) and not has_main_clause) or " only " in kept
            is_aside = re.search("[—–]", kept + rest)
            if width(kept) < DESCRIPTION_WIDTH and not (
                is_clause or is_aside or CONDITION.search(rest) or "*" in rest
            ):
                return kept
        return sentence

    def _continues(self, following: str) -> bool:
        first = following.lstrip("( ")
        is_linked = first[:1].islower() and words(first)[0] in linking_words(self._page.language)
        return is_linked or first.startswith("*") or bool(CONDITION.match(first))

    def _holds_a_keyword(self, text: str) -> bool:
        stems = self._offer.variant(text)
        return any(keyword <= stems for keyword in self._keywords)

    def _is_on_topic(self, text: str) -> bool:
        return not self._topic.isdisjoint(self._offer.variant(text))

    def can_quote(self, text: str) -> bool:
        return (
            is_whole(text, self._page.language) and speaks_for_the_offer(text) and not self._is_narrowed(text)
        )

    def _is_narrowed(self, text: str) -> bool:
        """A promise with no condition here, which has one elsewhere on the page."""
        promise = SELLING_POINT.search(text)
        if promise is None or CONDITION.search(text):
            return False
        elsewhere = re.finditer(rf"{re.escape(normal(promise[0]))}[\s,(:–-]*", self._all_text)
        after = (self._all_text[match.end() : match.end() + 60] for match in elsewhere)
        return any(rest.startswith(("*", "†")) or CONDITION.match(rest) for rest in after)


def _promises(sentence: str) -> list[str]:
    """The sentence if it is a promise, or its parts if it lists nothing but promises without conditions."""
    if not _is_promise(sentence):
        return []
    parts = _AND.split(tidy(sentence))
    is_list = all(map(SELLING_POINT.match, parts)) and all(len(words(part)) <= 3 for part in parts)
    return parts if is_list and not CONDITION.search(sentence) and "*" not in sentence else [sentence]


def _is_promise(text: str) -> bool:
    if not SELLING_POINT.search(text):
        return False
    is_phrase = len(words(text)) > 1 and not tidy(text)[:1].islower() and not _ABOUT_OTHERS.match(tidy(text))
    return is_phrase and not _denies(text)


def _denies(text: str) -> bool:
    """A disclaimer such as "Not FDIC insured", and not a promise such as "No hidden fees"."""
    return bool(NEGATION.search(SELLING_POINT.sub("", text)))
