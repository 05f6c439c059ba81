"""Which of several pages a search should lead to."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from clickworth.campaign.offers.offer import Candidate, Offer
from clickworth.pages.crawl.kinds import guessed_kind, headline, segments
from clickworth.pages.crawl.names import SIGNPOSTS, name_key
from clickworth.text.names import title_parts

# A search that this many pages could answer is a general one.
_GENERAL = 3
_WORTH_OF_SCORE = 0.5
_WORTH_OF_BREADTH = 0.6
_FEWEST_LISTED = 2


class _Landing:
    """A page, by what it says that it is about."""

    def __init__(self, offer: Offer) -> None:
        self.offer = offer
        self.path = tuple(segments(offer.final_url))
        names = (headline(offer.page), *title_parts(offer.page.title))
        self.names = [stems for name in names if (stems := _unbranded(name, offer))]
        self.subject = frozenset().union(*self.names, _unbranded(" ".join(self.path[-1:]), offer))
        last = "".join(self.path[-1:])
        self.signpost = offer.variant(last) if SIGNPOSTS.fullmatch(name_key(last)) else frozenset()
        """The words of a name that says nothing about the offer, such as "pricing"."""

    def fit(self, asked: frozenset[str], weight: Callable[[frozenset[str]], float]) -> float:
        """Up to 1 for naming all that was asked for, and 1 more for naming nothing else."""
        exactness = max((weight(asked & name) / weight(asked | name) for name in self.names), default=0)
        return weight(asked & self.subject) / weight(asked) + exactness


def to_best_pages(
    candidates: Sequence[Candidate], offers: Sequence[Offer], is_allowed: Callable[[Candidate], bool]
) -> list[Candidate]:
    """One candidate for each search, however many pages proposed it, on the page that answers it best."""
    pages = _Pages(offers)
    rivals: defaultdict[frozenset[str], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        rivals[candidate.offer.variant(candidate.text)].append(candidate)
    placed = []
    for proposals in rivals.values():
        best = max(proposals, key=lambda candidate: candidate.keyword.score)
        ranked = (replace(best, offer=offer) for offer in pages.ranked(best, proposals))
        placed.append(next(filter(is_allowed, ranked), best))
    return placed


def signpost_test(offers: Sequence[Offer]) -> Callable[[Candidate], bool]:
    """Finds "simple pricing" from /pricing, which names neither the brand nor anything on sale."""
    landings = {id(offer): _Landing(offer) for offer in offers}
    sold = frozenset().union(*(page.subject for page in landings.values() if not page.signpost))

    def is_signpost(candidate: Candidate) -> bool:
        offer, text = candidate.offer, candidate.text
        stems, signpost = offer.variant(text), landings[id(offer)].signpost
        return bool(stems & signpost) and sold.isdisjoint(stems - signpost) and not offer.names_brand(text)

    return is_signpost


class _Pages:
    def __init__(self, offers: Sequence[Offer]) -> None:
        landings = [_Landing(offer) for offer in offers]
        self._breadths = {landing: _breadth(landing, landings) for landing in landings}
        self._subjects = Counter(stem for landing in landings for stem in landing.subject)
        counts = Counter(stem for offer in offers for stem in offer.stems)
        # Words such as "buy" and "best", which many pages use and none is about, choose no page.
        self._asides = {stem for stem, count in counts.items() if count >= _GENERAL} - set(self._subjects)

    def ranked(self, best: Candidate, proposals: Sequence[Candidate]) -> list[Offer]:
        """The pages that proposed a search, and those that have its words and are about it."""
        scores = {id(c.offer): c.keyword.score for c in sorted(proposals, key=lambda c: c.keyword.score)}
        wanted = _unbranded(best.text, best.offer)
        if not wanted:  # the brand alone leads to the home page
            branded = (page for page in self._breadths if page.offer.names_brand(best.text))
            return [page.offer for page in sorted(branded, key=lambda page: len(page.path))]
        needed = (wanted - self._asides) or wanted
        asked = frozenset(stem for stem in wanted if stem in self._subjects) or wanted

        def can_answer(page: _Landing) -> bool:
            is_alike = page.offer.page.language == best.offer.page.language
            return is_alike and not asked.isdisjoint(page.subject) and needed <= page.offer.stems

        able = [page for page in self._breadths if id(page.offer) in scores or can_answer(page)]
        named = sum(asked <= page.subject for page in able)
        is_specific = any(0 < self._subjects[stem] < _GENERAL for stem in asked)
        is_general = named >= _GENERAL or (not named and not is_specific and len(able) >= _GENERAL)

        def worth(page: _Landing) -> float:
            # The user's phrase was not scored by any page.
            score = 0 if best.origin == "included" else _WORTH_OF_SCORE * scores.get(id(page.offer), 0)
            return (
                page.fit(asked, self._weight) + score + _WORTH_OF_BREADTH * self._breadths[page] * is_general
            )

        return [page.offer for page in sorted(able, key=worth, reverse=True)]

    def _weight(self, stems: frozenset[str]) -> float:
        """Rare words decide: "kneeling office chair" is about kneeling."""
        return math.fsum(math.log1p(len(self._breadths) / max(1, self._subjects[stem])) for stem in stems)


def _unbranded(phrase: str, offer: Offer) -> frozenset[str]:
    """Golf Cart World still sells golf carts: its words go only where they name it."""
    stems = offer.variant(phrase)
    return stems - offer.variant(offer.brand) if offer.names_brand(phrase) else stems


def _breadth(landing: _Landing, others: Sequence[_Landing]) -> float:
    """1 for a page that offers a choice, and 0 for a single product's."""
    page, path = landing.offer.page, landing.path
    kind = guessed_kind(landing.offer.final_url)
    if not path:
        return 0.5
    if kind == "product" or (len(page.products) == 1 and kind != "category"):
        return 0
    narrower = sum(
        (other.path[:-1] == path) or any(own < name for own in landing.names for name in other.names[:1])
        for other in others
    )
    return 1 if kind == "category" or narrower >= _FEWEST_LISTED else 0.3
