"""The default writer. It quotes the page, and works offline."""

from collections.abc import Iterable, Iterator

from clickworth.campaign.ads.casing import tidy
from clickworth.campaign.ads.deals import deals
from clickworth.campaign.ads.quotes import Quote, find_points, find_sentences
from clickworth.campaign.ads.ranking import Ranker
from clickworth.campaign.ads.repeats import Repeats
from clickworth.campaign.drafts.checker import Checker
from clickworth.campaign.drafts.draft import Draft, Kind
from clickworth.campaign.offers.offer import Offer
from clickworth.platforms.limits import HEADLINE_WIDTH, MIN_DESCRIPTIONS, width
from clickworth.text.languages import pattern

# A quote is used from this chance of being kept, which counts for more if a specialist would make its point.
_LEAST, _CREDIT = 0.66, 0.25
_LEAST_IF_NEEDED = 0.35
"""An ad must have two descriptions, and a fair sentence is better than the offer's name once more."""
_MOST_HEADLINES, _MOST_DESCRIPTIONS, _MOST_CALLOUTS = 16, 8, 6


def write_built_in(offer: Offer) -> Draft:
    """Draft the ranker's keywords, and the page's deals and best quotes."""
    checker, ranker = Checker(offer), Ranker(offer)
    casing, language = checker.casing, offer.page.language

    def best(quotes: list[Quote], kind: str, needed: int = 0) -> list[str]:
        chances = zip(quotes, ranker.chances(quotes, kind), strict=True)
        worth = {quote.text: chance + _CREDIT * quote.score for quote, chance in chances}
        ranked = sorted(worth, key=lambda text: -worth[text])
        return [t for n, t in enumerate(ranked) if worth[t] >= (_LEAST if n >= needed else _LEAST_IF_NEEDED)]

    def passing(lines: Iterable[str], kind: Kind) -> Iterator[str]:
        return (line for line in lines if not checker.problem(line, kind))

    worded = (passing((casing.title(tidy(text)) for text in deal), "headline") for deal in deals(offer))
    points = [*filter(None, (next(wordings, "") for wordings in worded))]
    points += map(casing.title, best(find_points(offer), "points"))
    points = [point for point in points if not offer.is_brand(point)]
    headlines = Repeats(offer).distinct(passing(points, "headline"), _MOST_HEADLINES)

    # A point that is too long for a headline, mostly for its condition, still fits in a description.
    long = [casing.lowered(point) for point in points if width(point) > HEADLINE_WIDTH]
    sentences = [*map(casing.sentence, best(find_sentences(offer), "sentences", MIN_DESCRIPTIONS)), *long]
    descriptions = passing(
        (text + ("。" if width(text[-1]) > 1 else ".") for text in sentences), "description"
    )

    benefits = (p for p in points if not (offer.is_a_name(p) or pattern("calling", language).match(p)))
    return Draft(
        keywords=tuple(keyword.text for keyword in offer.keywords),
        headlines=tuple(headlines),
        descriptions=tuple(Repeats(offer).distinct(descriptions, _MOST_DESCRIPTIONS)),
        callouts=tuple(Repeats(offer).distinct(passing(benefits, "callout"), _MOST_CALLOUTS)),
        writer="built-in",
    )
