"""The stretches of a page that could stand in an ad: short points, and sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import filterfalse, islice, pairwise

from clickworth.campaign.ads.casing import tidy
from clickworth.campaign.ads.deals import DISCOUNT
from clickworth.campaign.drafts.evidence import SENTENCE_BREAK, makes_a_claim, whole_lines
from clickworth.campaign.offers.offer import Offer
from clickworth.pages import Page
from clickworth.platforms.limits import DESCRIPTION_WIDTH, HEADLINE_WIDTH, width
from clickworth.text.languages import pattern, stop_words, word_list
from clickworth.text.names import title_parts
from clickworth.text.phrases import words
from clickworth.text.tagging import NOUN, word_tag
from clickworth.writer import PickedLine, pick_lines

STOPS = (".", "!", "。")
_LOWEST_SCORE, _LOWEST_WORDING = 0.15, 0.5
_MOST_SENTENCES = 60
_SHORTEST_SENTENCE = 35
_LONGEST_POINT = 45
_TILE_LINES, _FEWEST_TILES = 3, 6
_PRICE_LINE = re.compile(r"(?:[\w ]{0,14}:? ?)?(?:[$€£] ?\d|\d[\d.,]* ?€)")
_SAYS_ENOUGH = re.compile(r"(?i) |-(?:\w+(?:ed|ing|ant|ly)|free|proof)$")
"""Two words, or one like "Award-Winning"."""
_DATED = re.compile(r"(?i)(?<!since )\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* 20\d\d")
_FIGURE = re.compile(r"[$€£]?\d[\d,.]*[kKM]?[+%]?")
# Where an English sentence has said its piece, and goes on only to add to it; the surest kind first.
_CUTS = [
    re.compile(
        r"\s*[—–;]\s*|\s+-+\s+"
        r"|,\s+(?=(?:so|which|including|plus|all|from|whether|with|perfect|ideal|\w+ing \w+ \w+)\b)"
    ),
    re.compile(
        r",?\s+(?=(?:that (?:\w+s|will|can|are)|to help|designed (?:to|for)"
        r"|so (?:you|that)|while|including)\b)"
    ),
    re.compile(
        r",?\s+(?=(?:with|for|through|throughout|across|by|using|at|in|and (?:we|our|get|enjoy|more))\b)"
    ),
]
# An opening that the sentence does not need: "Whether you sit or stand, our desks..."
_PREAMBLE = re.compile(r"(?:Whether|From|At|Here at|No matter|With|As)\b[^.]*?,\s+(?=(?:you['’]ll|we|our)\b)")


@dataclass(frozen=True)
class Quote:
    """Words of the page, and where they stand."""

    text: str
    sentence: str
    line: str
    score: float = 0.0
    """The picker's chance that a specialist makes this point."""
    cut: int = 0
    """For a shortened sentence: from 1 for the surest kind of cut."""
    keep_chance: float | None = None
    """The picker's chance that a specialist would run a point as it stands."""


def find_points(offer: Offer) -> list[Quote]:
    """Find short selling points, in the main text and in announcement bars."""
    page = offer.ad_page or offer.page
    found = [
        Quote(pick.text, pick.sentence, pick.source, pick.score, keep_chance=pick.keep_chance)
        for pick in (*offer.picks, *_banner_picks(offer))
        if pick.kind != "sentence" and pick.score >= _LOWEST_SCORE and pick.wording >= _LOWEST_WORDING
    ]
    found += (
        replace(whole, score=_best_inside(whole.text, found)) for whole in list(_whole_points(offer, page))
    )
    # An announced discount may be on something else. `deals` knows which are not.
    found = [quote for quote in found if not (quote.line in page.banners and DISCOUNT.search(quote.line))]
    tiles = _tile_lines(page)
    found = [quote for quote in found if quote.line not in tiles]
    unique = {tidy(quote.text).lower(): replace(quote, text=tidy(quote.text)) for quote in reversed(found)}
    return [
        quote
        for quote in reversed(unique.values())
        if _SAYS_ENOUGH.search(quote.text) and _can_stand(quote, page.language)
    ]


def find_sentences(offer: Offer) -> list[Quote]:
    """Find sentences that fit in a description, or do without their afterthought."""
    page = offer.ad_page or offer.page
    found: dict[str, Quote] = {}
    tiles = _tile_lines(page)
    for sentence, line in islice((s for s in _sentences(offer, page) if s[1] not in tiles), _MOST_SENTENCES):
        score = max(
            (p.score for p in offer.picks if p.kind == "sentence" and p.sentence == sentence), default=0
        )
        text, cut = _shortened(tidy(sentence).rstrip("".join(STOPS)), page.language)
        quote = Quote(text, sentence, line, score, cut)
        if width(text) >= _SHORTEST_SENTENCE and not text[0].islower() and _can_stand(quote, page.language):
            found.setdefault(text, quote)
    return list(found.values())


def _tile_lines(page: Page) -> set[str]:
    """In a list of products, the lines before each price are about that product alone."""
    lines = page.text.splitlines()
    prices = [number for number, line in enumerate(lines) if _PRICE_LINE.match(line)]
    before = {line for number in prices for line in lines[max(number - _TILE_LINES, 1) : number]}
    return before if len(prices) >= _FEWEST_TILES else set()


def _banner_picks(offer: Offer) -> list[PickedLine]:
    """Give the picker the announcement bars, and a site's promises, as a page of their own."""
    said = set(offer.page.text.splitlines())
    repeated = (line for line in (offer.ad_page or offer.page).text.splitlines() if line not in said)
    if not (text := "\n".join([*offer.page.banners, *repeated])):
        return []
    picks = pick_lines(Page(offer.page.id, text, offer.page.language, title=offer.page.title))
    return [pick for pick in picks if pick.source != offer.page.title]


def _best_inside(text: str, picked: list[Quote]) -> float:
    inside = set(words(text))
    return max((quote.score for quote in picked if inside.issuperset(words(quote.text))), default=0)


def _whole_points(offer: Offer, page: Page) -> Iterator[Quote]:
    """The parts of the title, and short sentences that make a claim. These need no picker."""
    for title in offer.titles[:2]:
        yield from (Quote(part, title, title) for part in title_parts(title) if width(part) <= HEADLINE_WIDTH)
    lines = whole_lines(page)
    # A figure on a line of its own belongs to the next: "500+", "Projects completed".
    tiles = (
        f"{a} {b}" for a, b in pairwise(lines) if a[-1] in "+%" and _FIGURE.fullmatch(a) and b[0].isalpha()
    )
    yield from (Quote(tile, tile, tile) for tile in tiles if width(tile) <= HEADLINE_WIDTH)
    for line in (page.description, *page.banners, *lines):
        for sentence in SENTENCE_BREAK.split(line):
            text = sentence.rstrip("".join(STOPS))
            if width(text) <= _LONGEST_POINT and makes_a_claim(text, page.language):
                yield Quote(text, sentence, line)


def _sentences(offer: Offer, page: Page) -> Iterator[tuple[str, str]]:
    summary = SENTENCE_BREAK.split(page.description)
    # Shops often make the summary by cutting the text off after so many letters.
    is_cut_off = re.search(rf"{re.escape(page.description[-40:])} ?[a-z]", page.text)
    is_whole = not is_cut_off and (
        summary[-1].endswith(STOPS) or width(page.description) <= DESCRIPTION_WIDTH
    )
    if summary[-1].endswith(("...", "…")) or not is_whole:
        # Its start may still do.
        summary[-1] = summary[-1].ljust(2 * DESCRIPTION_WIDTH, "…")
    yield from ((sentence, page.description) for sentence in summary)
    headings = {heading.text for heading in page.headings} | set(page.banners)
    for line in (*filterfalse(DISCOUNT.search, page.banners), *whole_lines(page)):
        for sentence in SENTENCE_BREAK.split(line):
            if len(sentence) >= _SHORTEST_SENTENCE and (
                sentence.endswith(STOPS) or sentence in headings or sentence == line
            ):
                yield sentence, line


def _shortened(sentence: str, language: str) -> tuple[str, int]:
    """Give a sentence that fits and the kind of its cut, or nothing. A condition is never cut off."""
    if width(sentence) < DESCRIPTION_WIDTH:
        return sentence, 0
    if language != "en":
        return "", 0
    if preamble := _PREAMBLE.match(sentence):
        rest = sentence[preamble.end() :]
        return _shortened(rest[0].upper() + rest[1:], language)
    for kind, cuts in enumerate(_CUTS, 1):
        for cut in reversed(list(cuts.finditer(sentence, _SHORTEST_SENTENCE, DESCRIPTION_WIDTH + 20))):
            kept, rest = sentence[: cut.start()], sentence[cut.end() :]
            # A list has its "and" by now, and an aside is closed.
            is_open = "," in kept and not re.search(
                r",[^,]*\b(?:and|or|we|our|you)\b[^,]*$|, [^,]* & [^,]*$", kept
            )
            is_open |= (
                bool(re.search("[—–]|^(?:Whether|If|When)\\b(?!.*, (?:we|our|you))", kept))
                or word_tag(kept.split()[-1]) != NOUN
            )
            if width(kept) < DESCRIPTION_WIDTH and not (is_open or pattern("conditions", "en").search(rest)):
                return kept, kind
    return "", 0


def _can_stand(quote: Quote, language: str) -> bool:
    """Not a question, news, a reviewer's story, the site's machinery, or half of a thought."""
    text, parts = quote.text, words(quote.text)
    if not parts or not (text[0].isalnum() or text[0] in "$€£#¿¡") or text[-1] in ",:;&/-–—(":
        return False
    loose_ends = word_list("loose_ends", language) or stop_words(language)
    return not (
        "?" in quote.sentence
        or quote.sentence.rstrip(" .").endswith(("*", "†"))
        or _DATED.search(quote.sentence)
        or text.split()[-1].lower() in loose_ends
        or pattern("leaning_back", language).match(text)
        or pattern("furniture", language).search(text)
        or pattern("caveats", language).search(text)
        or pattern("testimony", language).search(quote.line)
        or pattern("disowning", language).search(quote.sentence)
    )
