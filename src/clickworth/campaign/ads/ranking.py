"""The chance that a specialist would keep a quote as it is worded.

The picker finds the points of a page. This logistic model, fitted by `training/ads_ranking.py`, then asks
whether each reads as an ad line, and speaks of the offer and not of something else on the page.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clickworth.campaign.ads.quotes import STOPS, Quote
from clickworth.campaign.drafts.evidence import makes_a_claim
from clickworth.campaign.offers.offer import Offer
from clickworth.storage import load_model
from clickworth.text.frequencies import RAREST, word_frequencies
from clickworth.text.languages import pattern, stop_words
from clickworth.text.phrases import words
from clickworth.text.tagging import FUNCTION, NOUN, VERB, is_english_word, tag
from clickworth.text.vectors import Vectors, embed

WEIGHTS = Path(__file__).with_name("weights")
KIND, VERSION = "quote-ranker", 1
WORDING_FEATURES = 256 + 3 * 64
"""The last columns of the features, which are vectors."""
_TAGS = "NACVGDRF"
_LEADING_KEYWORDS = 6
_SURE = 0.005
_CLAIMS = ("free", "credentials", "promises", "discounts", "superlatives")
_WE = re.compile(r"(?i)\b(?:we|our|us)\b")
_YOU = re.compile(r"(?i)\byour?\b")
_PAST = re.compile(r"(?i)\b(?:was|were|had|did)\b")
_HEDGE = re.compile(r"(?i)\b(?:may|might|should|must|could|can be|if|often|usually|some|many|most)\b")
_CLAUSE = re.compile(r"(?i)(?:if|when|whether|from|with|for|at|in|as|by|while|since|after|to)\b")


class Ranker:
    """The model, set to one page."""

    def __init__(self, offer: Offer) -> None:
        self._offer, self._page = offer, offer.ad_page or offer.page
        page = self._page
        self._lines = {line: number for number, line in reversed(list(enumerate(page.text.splitlines())))}
        self._headings = {heading.text for heading in page.headings}
        self._lower = set(re.findall(r"\b[a-z]+\b", f"{page.description}\n{page.text}"))
        self._counts = Counter(words(page.text))
        keywords = [keyword.text for keyword in offer.keywords[:_LEADING_KEYWORDS]]
        self._topic = offer.variant(" ".join(keywords)) - offer.variant(offer.brand)
        self._subject = embed([" ".join(keywords), page.title.lower()])
        self._prices = len(re.findall(r"[$€£] ?\d|\d ?€", page.text))

    def chances(self, quotes: Sequence[Quote], kind: str) -> list[float]:
        """Judge quotes of one kind: "points" or "sentences"."""
        if self._page.language != "en" or not quotes:
            return list(map(self._by_rule, quotes))
        own = self.features(quotes) @ _weights()[kind]
        # The picker errs on other points than this model does, so their mean is better than either.
        kept = np.array([quote.keep_chance for quote in quotes], float).clip(_SURE, 1 - _SURE)
        return list(map(float, 1 / (1 + np.exp(-np.nanmean([own, np.log(kept / (1 - kept))], axis=0)))))

    def _by_rule(self, quote: Quote) -> float:
        """The models know only English. Elsewhere a quote must name the offer or make a claim."""
        page, offer = self._page, self._offer
        is_claim = makes_a_claim(quote.text, page.language)
        is_on_topic = not self._topic.isdisjoint(offer.variant(quote.text))
        if quote.line == page.description or (quote.line in offer.titles and is_on_topic):
            return 0.9
        is_sentence = quote.sentence.endswith(STOPS) and not pattern("negations", page.language).search(
            quote.text
        )
        return 0.8 if is_claim else 0.7 * (is_on_topic and is_sentence)

    def features(self, quotes: Sequence[Quote]) -> Vectors:
        texts = [quote.text.lower() for quote in quotes]
        vectors = embed(texts)
        ends = [embed([" ".join(text.split()[part]) for text in texts], 64) for part in np.s_[:1, -1:]]
        sentences = embed([quote.sentence.lower() for quote in quotes], 64)
        described = [[*self._place(quote), *self._grammar(quote), *self._content(quote)] for quote in quotes]
        return np.hstack(
            [described, 2 * vectors @ self._subject.T, vectors, *ends, sentences], dtype=np.float32
        )

    def _place(self, quote: Quote) -> list[float]:
        page, offer = self._page, self._offer
        before, _, after = quote.sentence.partition(quote.text)
        inside = [pick.score for pick in offer.picks if pick.kind != "sentence" and pick.text in quote.text]
        previous, following = words(before)[-1:], words(after)[:1]
        opens, closes = not re.search(r"\w\s?$", before), not re.match(r"\s?[\w&]", after)
        return [
            1,
            quote.score,
            math.log(quote.score + 0.03) / 2,
            max(inside, default=0),
            min(sum(inside), 2),
            *(quote.cut == kind for kind in (1, 2, 3)),
            quote.line in offer.titles,
            quote.line == page.description,
            quote.line in page.banners,
            quote.line in self._headings,
            math.log1p(self._lines.get(quote.line, 0)) / 3,
            len(quote.text) / max(len(quote.sentence), 1),
            quote.sentence == quote.line,
            quote.sentence.endswith(STOPS),
            opens,
            closes,
            not opens and previous[0] in stop_words("en") if previous else False,
            not closes and following[0] in stop_words("en") if following else False,
            following == ["of"],
            following in (["and"], ["or"]),
            bool(_WE.search(quote.sentence)) or offer.names_brand(quote.sentence),
            bool(_HEDGE.search(quote.sentence)),
            bool(_PAST.search(quote.sentence)),
            bool(pattern("negations", "en").search(before)),
        ]

    def _grammar(self, quote: Quote) -> list[float]:
        text, parts = quote.text, words(quote.text)
        tags = tag(parts)
        return [
            *(tags[0] == name for name in _TAGS),
            *(tags[-1] == name for name in _TAGS),
            set(tags) == {NOUN},
            tags.count(FUNCTION) / len(tags),
            VERB in tags[1:],
            len(parts) == 2,
            math.log(len(text)) - 3,
            bool(pattern("imperatives", "en").match(text)),
            bool(_CLAUSE.match(text)),
            bool(_WE.match(text)),
            parts[0] in ("the", "this", "a", "an"),
            "," in text and not re.search(r" (?:and|&|or) ", text),
            bool(re.search(r"[:/(\"“–—]| - ", text)),
            text.istitle(),
        ]

    def _content(self, quote: Quote) -> list[float]:
        offer, text, parts = self._offer, quote.text, words(quote.text)
        stems, frequencies = offer.variant(text), word_frequencies("en")
        foreign = [
            word for word in parts if word.isalpha() and offer.prominent_stems.isdisjoint(offer.variant(word))
        ]
        names = [word for word in foreign if word not in self._lower and not is_english_word(word)]
        has_figure = any(map(str.isdigit, text))
        return [
            *(bool(pattern(name, "en").search(text)) for name in _CLAIMS),
            has_figure,
            text[0].isdigit(),
            text[-1].isdigit(),
            bool(re.search(r"\d\+|(?i:years|since \d|over \d)", text)),
            bool(re.search(r"[$€£%]", text)),
            has_figure * math.log1p(self._prices) / 2,
            math.log1p(self._prices) / 3,
            not self._topic.isdisjoint(stems),
            len(self._topic & stems) / max(len(stems), 1),
            len(foreign) / len(parts),
            min(len(names), 2),
            offer.names_brand(text),
            bool(_WE.search(text)),
            bool(_YOU.search(text)),
            bool(pattern("negations", "en").search(text)),
            math.log(min(frequencies.get(word, RAREST) for word in parts) / RAREST) / 5,
            math.log1p(self._counts[parts[-1]]) / 2,
        ]


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return dict(load_model(WEIGHTS, KIND, VERSION).arrays)
