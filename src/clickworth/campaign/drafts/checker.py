"""Deciding what of a draft may run, whoever wrote it."""

from collections.abc import Sequence
from dataclasses import replace

from clickworth.campaign.ads.casing import Casing
from clickworth.campaign.drafts.claims import Claims
from clickworth.campaign.drafts.draft import CheckedDraft, Draft, Dropped, Kind, Line, Writer
from clickworth.campaign.drafts.editorial import editorial_problem
from clickworth.campaign.drafts.evidence import Evidence, tokenize
from clickworth.campaign.drafts.searches import Searches
from clickworth.campaign.drafts.support import Support
from clickworth.campaign.offers.offer import Offer
from clickworth.keywords import Keyword
from clickworth.platforms.limits import keyword_text

_ENOUGH_CALLOUTS = 4
_FEW_HEADLINES = 3
# Another writer's keywords are in order, without scores.
_FIRST_SCORE, _LAST_SCORE = 0.9, 0.5


class Checker:
    """Holds keywords and lines against one page.

    >>> from clickworth.pages import Page
    >>> page = Page("desks", "Free shipping on orders over $50.", title="Oak Desks")
    >>> checker = Checker(Offer(page, "https://example.com/desks", "Fernwright", ()))
    >>> checker.problem("Free Shipping", "headline")
    'it leaves out a condition: the page says "Free shipping on orders over $50."'
    >>> checker.problem("Free Shipping Over $50", "headline") is None
    True
    """

    def __init__(self, offer: Offer) -> None:
        self.offer, self.casing, self.evidence = offer, Casing(offer), Evidence(offer)
        self._support, self._searches = Support(self.evidence), Searches(offer, self.evidence)

    def problem(self, text: str, kind: Kind) -> str | None:
        """Say why a keyword or a line may not run, if it may not."""
        if kind == "keyword":
            return self._searches.problem(text)
        return self.broken_rule(text, kind) or self._support.problem(Claims(text, self.evidence).tokens)

    def broken_rule(self, line: str, kind: Kind) -> str | None:
        """Like `problem`, but the line may have plain words that the page lacks."""
        if problem := editorial_problem(line, kind, self.casing):
            return problem
        if rival := self.offer.rival_in(line):
            return f"it names another brand, {rival}"
        claims = Claims(line, self.evidence)
        affirmed = " ".join(token.text for token in claims.tokens if not token.is_negated)
        if not self.offer.opposed_stems.isdisjoint(self.offer.variant(affirmed)):
            return "the page says this of what it competes with"
        return next(claims.problems(), None)

    def line(self, text: str, writer: Writer) -> Line:
        """Give a line with the page text that backs it."""
        return Line(text, self.evidence.backing(tokenize([text], self.evidence.language)), writer)


def check_draft(draft: Draft, offer: Offer) -> CheckedDraft:
    """Keep what the page backs and the platforms accept, and fill what is missing from the fallback."""
    checker, spare = Checker(offer), draft.fallback or Draft()
    dropped: list[Dropped] = []

    def passing(source: Draft, texts: Sequence[str], kind: Kind) -> list[str]:
        problems = {text: checker.problem(text, kind) for text in texts}
        dropped.extend(
            Dropped(offer.page.id, kind, text, why, source.writer) for text, why in problems.items() if why
        )
        return [text for text, why in problems.items() if not why]

    def lines(own: Sequence[str], more: Sequence[str], kind: Kind) -> tuple[Line, ...]:
        found: dict[str, Line] = {}
        for source, texts in ((draft, own), (spare, more)):
            for text in passing(source, texts, kind):
                found.setdefault(text.lower(), checker.line(text, source.writer))
        return tuple(found.values())

    keywords = passing(draft, draft.keywords, "keyword")
    # The advertiser's own list is what they want to pay for. A chat model's gains the page's other keywords.
    more = passing(spare, spare.keywords, "keyword") if draft.writer == "chat" or not keywords else []
    headlines = lines(draft.headlines, spare.headlines, "headline")
    descriptions = lines(draft.descriptions, spare.descriptions, "description")
    callouts = lines(draft.callouts, spare.callouts, "callout")
    own_callouts = tuple(line for line in callouts if line.writer == draft.writer)
    thin = (
        f"{offer.final_url} says little that an ad can quote, so its ads are short. Add benefits and offers."
    )
    return CheckedDraft(
        replace(offer, keywords=_scored(keywords, more, draft.writer, offer)),
        headlines,
        descriptions,
        own_callouts if len(own_callouts) >= _ENOUGH_CALLOUTS else callouts,
        tuple(dropped),
        (*draft.notes, *([thin] if len(headlines) < _FEW_HEADLINES else [])),
    )


def _scored(own: Sequence[str], more: Sequence[str], writer: Writer, offer: Offer) -> tuple[Keyword, ...]:
    ranked = {keyword.text: keyword for keyword in offer.keywords}
    if writer == "built-in":
        return tuple(ranked[text] for text in own)
    step = (_FIRST_SCORE - _LAST_SCORE) / max(len(own), 1)
    texts = dict.fromkeys(map(keyword_text, own))
    keywords = [Keyword(text, _FIRST_SCORE - step * number) for number, text in enumerate(texts)]
    scale = _LAST_SCORE if own else 1
    return (*keywords, *(replace(ranked[t], score=ranked[t].score * scale) for t in more if t not in texts))
