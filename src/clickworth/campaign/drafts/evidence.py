"""What a page says, as one row of words and figures in which a line's claims are looked up."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from clickworth.campaign.offers.offer import Offer
from clickworth.pages import Page
from clickworth.text.languages import entries, pattern, stop_words, word_list
from clickworth.text.phrases import stemmer
from clickworth.text.tokens import LETTERS, lower_case, plain_spelling

MOST_CHARACTERS = 30_000
SENTENCE_BREAK = re.compile(
    r"(?<=[^\W\d_][^\W_][.!?])(?<!\b[SDM][tr]\.)(?<!Inc\.)(?<!vs\.)(?<!Mrs\.)\s+(?=[^a-z])"
    r"|(?<=[\d%)][.!?])\s+(?=[A-Z])|(?<=[。！])"
)
_SIGNS = {"USD": "$", "CAD": "$", "AUD": "$", "NZD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "JPY": "¥"}
_MONEY = rf"[$€£₹¥]|(?<![a-z])(?:{'|'.join(_SIGNS)})(?![a-z])"
_TOKEN = re.compile(
    rf"""(?P<first>\#\s?1(?![\d,.]\d|\w)|\b(?:no\.?|nr\.?|number)[ ](?:1|one)\b)
    | (?P<always>24\s?[/x-]\s?7(?:/365)?(?!\d))
    | (?:(?P<before>{_MONEY})\s?)?(?P<whole>\d{{1,3}}(?:[.,]\d{{3}})+(?!\d)|\d+)(?:[.,](?P<part>\d+))?
      (?P<scale>\s?(?:million|billion|thousand)\b|[km](?=\+)|(?<=\d)k\b|(?-i:[MB])\b)?
      (?:\s?(?P<after>%|percent\b|dollars\b|(?:{_MONEY})(?!\s?\d)))?(?P<plus>\+)?
    | (?P<word>(?:(?!\d){LETTERS.removesuffix("+")})+(?:'[a-z]{{1,2}}\b)?)
    | (?P<mark>[,;:!?|•·()–—*†]|\.(?!\w)|\s-\s)""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}
_BRITISH = re.compile(r"(?<=..)is(?=e[sdr]?$|ing$|ations?$)|(?<=..)our|(?<=..[tb])re(?=s?$)")
_AMERICAN = {"is": "iz", "our": "or", "re": "er"}
_OUT_OF = re.compile(r"\d[.,]\d ?(?:/|out of|stars out of) ?$")
_NEGATED_WORDS = 5
_BADGES = 3
_LONGEST_NUMBER = 15


@dataclass(slots=True)
class Token:
    """A word or a figure."""

    key: str
    """What its spellings share: a word's stem, or a figure's value."""
    text: str
    """In lower case."""
    passage: int
    clause: int
    """Counts up at each punctuation mark."""
    is_content: bool = True
    is_negated: bool = False
    is_hyphenated: bool = False
    """A hyphen joins it to the token before."""
    value: float | None = None
    unit: str = ""
    """A currency sign or "%"."""
    is_at_least: bool = False
    is_scale: bool = False
    """It is the 5 of "4.8 out of 5"."""


def tokenize(passages: Iterable[str], language: str) -> list[Token]:
    """Split texts into words and figures.

    >>> [token.key for token in tokenize(["Colours from £1,200"], "en")]
    ['color', 'from', '1200']
    """
    tokens: list[Token] = []
    clause, negations = 0, word_list("negations", language)
    for number, written in enumerate(passages):
        passage = plain_spelling(written).replace("&", " and " if language == "en" else " ")
        clause, negated = clause + 1, 0
        for match in _TOKEN.finditer(passage):
            if match["mark"]:
                clause, negated = clause + 1, 0
                continue
            token = _token(match, number, clause, language)
            token.is_hyphenated = passage[match.start() - 1 : match.start()] == "-"
            token.is_scale = token.value is not None and bool(_OUT_OF.search(passage[: match.start()][-20:]))
            token.is_negated, negated = negated > 0, negated - 1
            if token.text in negations or token.text.endswith("n't"):
                token.is_content, negated = False, 1 if token.text == "non" else _NEGATED_WORDS
            elif token.text in ("just", "only", "but"):
                negated = 0
            tokens.append(token)
    return tokens


def _token(match: re.Match[str], passage: int, clause: int, language: str) -> Token:
    if match["word"]:
        text, key, is_content, value = _word(match[0], language)
        return Token(key, text, passage, clause, is_content, value=value)
    if not match["whole"]:
        key = "#1" if match["first"] else "24/7"
        return Token(key, key, passage, clause)
    value = float(f"{re.sub('[.,]', '', match['whole'])[:_LONGEST_NUMBER]}.{match['part'] or 0}")
    value *= _SCALES[match["scale"].strip()[0].lower()] if match["scale"] else 1
    unit = (match["before"] or match["after"] or "").upper().replace("PERCENT", "%").replace("DOLLARS", "$")
    token = Token(f"{value:.12g}", match[0].lower(), passage, clause, value=value)
    token.unit, token.is_at_least = _SIGNS.get(unit, unit), bool(match["plus"])
    return token


@lru_cache(maxsize=100_000)
def _word(written: str, language: str) -> tuple[str, str, bool, float | None]:
    text = lower_case(written, language)
    if text in (numbers := entries("numbers", language)):
        value = numbers.index(text) + 1
        # "One" is mostly no figure: "all in one place".
        return text, str(value), value > 1, float(value)
    key = _stem(text.removesuffix("'s"), language)
    is_content = len(text) > 1 and text not in stop_words(language)
    return text, _synonyms(language).get(key, key), is_content, None


def _stem(word: str, language: str) -> str:
    return stemmer(language)(
        _BRITISH.sub(lambda part: _AMERICAN[part[0]], word) if language == "en" else word
    )


@cache
def _synonyms(language: str) -> dict[str, str]:
    groups = [[_stem(word, language) for word in group.split()] for group in entries("synonyms", language)]
    return {stem: group[0] for group in groups for stem in group}


@cache
def keys_of(name: str, language: str) -> frozenset[str]:
    """Give the token keys of one of a language's word lists."""
    return frozenset(token.key for token in tokenize(entries(name, language), language))


class Evidence:
    """A page's sentences, and where each word and figure stands in them."""

    def __init__(self, offer: Offer) -> None:
        page = offer.ad_page or offer.page
        self.language = page.language
        self.passages = list(_passages(page, offer))
        self.tokens = tokenize(self.passages, page.language)
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, token in enumerate(self.tokens):
            self.places[token.key].append(place)
        self.places = dict(self.places)
        names = [*offer.titles, page.description, offer.brand, *(p.name for p in page.products[:1])]
        self.subject = frozenset(token.key for token in tokenize(names, page.language))
        """The keys of the words by which the page says what it is about."""
        self.partial = frozenset(_partial(self.passages, page))
        """The numbers of the passages that hold for only some of what the page offers."""

    def distance(self, key: str, place: int) -> int:
        """Count the tokens from a place to the nearest one with this key."""
        places = self.places.get(key, [])
        at = bisect_left(places, place)
        return min((abs(other - place) for other in places[max(at - 1, 0) : at + 1]), default=MOST_CHARACTERS)

    def passage_at(self, place: int) -> str:
        return self.passages[self.tokens[place].passage]

    def is_asserted(self, place: int) -> bool:
        """Whether the page says this of its own offer: it does not ask it, deny it or say it of others."""
        passage = self.passage_at(place)
        return not (self.tokens[place].is_negated or pattern("disowning", self.language).search(passage))

    def backing(self, tokens: Sequence[Token], most: int = 3) -> tuple[str, ...]:
        """Find the fewest sentences that hold a line's words."""
        holders: defaultdict[int, set[str]] = defaultdict(set)
        for key in {token.key for token in tokens if token.is_content}:
            for place in self.places.get(key, ()):
                holders[self.tokens[place].passage].add(key)
        found: list[str] = []
        covered: set[str] = set()
        while holders and len(found) < most:
            best = max(holders, key=lambda n: (len(holders[n] - covered), -len(self.passages[n]), -n))
            if holders[best] <= covered:
                break
            found.append(self.passages[best])
            covered |= holders[best]
        return tuple(found)


def makes_a_claim(text: str, language: str) -> bool:
    """Whether a text speaks of something free, a saving, a guarantee or the like.

    >>> makes_a_claim("Backed by a 10-year warranty", "en"), makes_a_claim("Desks and chairs", "en")
    (True, False)
    """
    keys = {token.key for token in tokenize([text], language)}
    named = (keys & keys_of(name, language) for name in ("free", "credentials", "discounts"))
    return any(named) or bool(pattern("promises", language).search(text))


def whole_lines(page: Page) -> list[str]:
    """List the lines of the main text, each with the small print or the condition that the next one adds."""
    lines: list[str] = []
    conditions = pattern("conditions", page.language)
    for line in filter(None, map(str.strip, page.text[:MOST_CHARACTERS].splitlines())):
        goes_on = line[:1].islower() or line.startswith(("(", "*"))
        if (
            lines
            and goes_on
            and not lines[-1].endswith((".", "!", "?"))
            and conditions.match(line.lstrip("(* "))
        ):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return lines


def money(amount: float, currency: str, language: str = "en") -> str:
    """Write a price as an ad would.

    >>> money(1299, "USD"), money(49.9, "EUR", "de"), money(80, "SEK")
    ('$1,299', '49,90 €', '80 SEK')
    """
    number, sign = f"{amount:,.2f}".removesuffix(".00"), _SIGNS.get(currency)
    if language != "en":
        return f"{number.translate(str.maketrans(',.', '.,'))} {sign or currency}"
    return f"{sign}{number}" if sign else f"{number} {currency}"


def _partial(passages: Sequence[str], page: Page) -> Iterator[int]:
    """A badge on some items of a list, such as "Free Shipping", and the line after "Members only"."""
    counts, general = (
        Counter(page.text.splitlines()),
        "\n".join([page.title, page.description, *page.banners]),
    )
    for number, (before, passage) in enumerate(pairwise(["", *passages])):
        is_badge = counts[passage] >= _BADGES and passage.lower() not in general.lower()
        if is_badge or pattern("restricting", page.language).fullmatch(before):
            yield number


def _passages(page: Page, offer: Offer) -> Iterator[str]:
    yield page.title
    lowest = "".join(entries("price_from", page.language)[:1])
    for product in page.products:
        price = money(product.price, product.currency, page.language) if product.price else ""
        bound = lowest if product.has_dearer_variants else ""
        yield " ".join(filter(None, [product.brand, product.name, bound, price]))
    if rating := page.rating:
        count = f" from {rating.count:,} reviews" if rating.count else ""
        yield f"Rated {round(rating.value, 1):g}/{rating.best:g} stars{count}"
    said = set(page.text.splitlines())
    headings = (heading.text for heading in page.headings if heading.text not in said)
    for line in (page.description, *headings, *whole_lines(page), *page.banners, *page.buttons):
        yield from SENTENCE_BREAK.split(line)
    yield from (*page.places, page.site_name, offer.brand, offer.host)
