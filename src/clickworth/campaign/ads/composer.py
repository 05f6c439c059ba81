"""A responsive search ad for each group of a page's keywords."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from clickworth.campaign.ads.calls import Calls
from clickworth.campaign.ads.casing import tidy
from clickworth.campaign.ads.naming import Naming
from clickworth.campaign.ads.quotes import STOPS
from clickworth.campaign.ads.repeats import Repeats
from clickworth.campaign.drafts.checker import Checker
from clickworth.campaign.drafts.draft import CheckedDraft, Line
from clickworth.campaign.plan import Ad, AdGroup, PlannedKeyword
from clickworth.campaign.targeting.groups import group_keywords, theme
from clickworth.errors import ClickworthError
from clickworth.platforms import limits
from clickworth.platforms.limits import width
from clickworth.text.languages import pattern
from clickworth.text.phrases import linking_words, words

HeadlineScorer: TypeAlias = Callable[[Sequence[str]], ArrayLike]
"""Higher is better, in units of a test's luck: a model that has proved little gives small differences."""

_OWN_HEADLINES, _CALLS = 3, 2
_WANTED_HEADLINES, _LEADING_KEYWORDS = 12, 5
_PARTS_A_ROW = 3
_SOUND_KEYWORD = 0.8
"""A keyword that is less sure to be kept may be worth a bid, but not a headline."""
# How many places in the draft's order a line gains or loses.
_TASTE, _OWN_WORD, _OTHER_GROUPS_WORD = 3, 4, 6


def write_ad_groups(
    draft: CheckedDraft, keywords: Sequence[PlannedKeyword], scorer: HeadlineScorer | None = None
) -> tuple[list[AdGroup], list[Line]]:
    """Group one page's keywords and write each group's ad. Every line used is returned once, with backing."""
    offer, checker = draft.offer, Checker(draft.offer)
    grouped = group_keywords(keywords, offer)
    subjects = [g[0].text if g[0].intent == "brand" else theme(g, offer, keywords) for g in grouped]
    composer = Composer(draft, checker, subjects, scorer)
    groups = [
        AdGroup(
            "Brand" if group[0].intent == "brand" else composer.name(subject),
            offer.page.id,
            tuple(group),
            composer.write(subject, group),
        )
        for subject, group in zip(subjects, grouped, strict=True)
    ]
    drafted = {line.text: line for line in (*draft.headlines, *draft.descriptions)}
    texts = dict.fromkeys(text for group in groups for text in (*group.ad.headlines, *group.ad.descriptions))
    return groups, [drafted.get(text) or checker.line(text, "built-in") for text in texts]


class Composer:
    """Writes the ads of one page, whose groups have the given subjects."""

    def __init__(
        self,
        draft: CheckedDraft,
        checker: Checker,
        subjects: Sequence[str],
        scorer: HeadlineScorer | None = None,
    ) -> None:
        self._draft, self._checker, self._scorer = draft, checker, scorer
        self._offer, self._language = draft.offer, draft.offer.page.language
        self._naming, self._calls = Naming(checker), Calls(checker)
        themes = [self._offer.variant(subject) for subject in subjects]
        self._narrowing = frozenset().union(*themes[1:]) - self._offer.variant(
            " ".join([*subjects[:1], self._offer.brand])
        )
        """The stems by which later groups differ from the page's main subject."""
        ranked = self._offer.keywords
        self._doubtful = {k.text for k in ranked[1:] if (k.keep_chance or 1) < _SOUND_KEYWORD}
        generic = islice((k.text for k in ranked if not self._offer.names_brand(k.text)), _LEADING_KEYWORDS)
        named = {text: headline for text in generic if (headline := self._naming.headline(text))}
        self._leading = [named[text] for text in named if text not in self._doubtful] or [*named.values()][:1]

    def name(self, subject: str) -> str:
        """Name a group."""
        return tidy(self._naming.title(subject))

    def write(self, subject: str, keywords: Sequence[PlannedKeyword]) -> Ad:
        """Write the ad of one group."""
        included = [
            self._naming.headline(k.text, is_vouched_for=True) for k in keywords if k.origin == "included"
        ]
        sound = (keyword.text for keyword in keywords if keyword.text not in self._doubtful)
        found = map(self._naming.headline, dict.fromkeys([subject, *sound]))
        own = list(dict.fromkeys(filter(None, [*included, *found])))
        own[1:] = self._by_taste(own[1:], np.arange(len(own[1:])))
        thing = next((name for name in (*own, *self._leading) if not self._offer.is_brand(name)), "")
        points = self._by_fit(self._draft.headlines, subject, self._scorer)
        calls = self._choose_calls(thing, points)
        points = [point for point in points if not self._is_call(point)]
        headlines = self._headlines(own, thing, calls, points)
        descriptions = self._descriptions(subject, thing, calls, points)
        if len(headlines) < limits.MIN_HEADLINES or len(descriptions) < limits.MIN_DESCRIPTIONS:
            raise ClickworthError(f"{self._offer.page.id} has too few whole phrases to write an ad from.")
        return Ad(tuple(headlines), tuple(descriptions), self._paths(thing), self._offer.final_url)

    def _is_call(self, line: str) -> bool:
        return bool(pattern("calling", self._language).match(line))

    def _by_taste(self, texts: Sequence[str], places: ArrayLike, is_judged: bool = True) -> list[str]:
        taste = np.asarray(self._scorer(texts)) if self._scorer and texts and is_judged else 0
        return [texts[n] for n in np.argsort(np.asarray(places) - _TASTE * taste, kind="stable")]

    def _by_fit(self, lines: Sequence[Line], subject: str, scorer: HeadlineScorer | None = None) -> list[str]:
        """In the draft's order, but sooner if they name this group's subject, and later if another's."""
        own = self._offer.variant(subject)

        def place(number: int, line: Line) -> int:
            named = self._offer.variant(line.text) & self._narrowing
            shift = -_OWN_WORD if named & own else _OTHER_GROUPS_WORD if named else 0
            # The built-in writer only fills what another's draft leaves open.
            return number + shift + len(lines) * (line.writer == "built-in")

        places = [place(number, line) for number, line in enumerate(lines)]
        return self._by_taste([line.text for line in lines], places, scorer is not None)

    def _choose_calls(self, thing: str, points: Sequence[str]) -> list[str]:
        drafted = {line.text for line in self._draft.headlines if line.writer != "built-in"}
        theirs = [point for point in points if self._is_call(point) and point in drafted]
        quoted = [point for point in points if self._is_call(point)]
        ours = list(self._calls.for_subject(thing))
        return Repeats(self._offer).distinct(
            [*theirs, *ours[:1], *quoted[:1], *ours], max(_CALLS, len(theirs))
        )

    def _branded(self, thing: str) -> Iterator[str]:
        """The brand beside what it sells, as one word alone says nothing."""
        brand = self._offer.shown_brand
        if (
            brand
            and thing
            and self._language == "en"
            and self._offer.variant(brand).isdisjoint(self._offer.variant(thing))
        ):
            yield f"{thing} at {brand}" if self._calls.is_shop else f"{brand} {thing}"
        if " " in brand or (brand and self._language != "en"):
            yield brand

    def _headlines(self, own: list[str], thing: str, calls: list[str], points: list[str]) -> list[str]:
        """What was searched for, the best point and a call come first: a preview shows those three."""
        repeats = Repeats(self._offer)
        drafted = {line.text for line in self._draft.headlines if line.writer != "built-in"}
        names = self._names(own, thing, limits.MAX_HEADLINES - len(drafted), repeats)
        for call in calls:
            repeats.add(call, may_reword=True)
        fresh = (point for point in points if repeats.add(point, may_reword=point in drafted))
        said = list(islice(fresh, max(limits.MAX_HEADLINES - len(names) - len(calls), 0)))
        chosen = [*names[:1], *said[:1], *calls[:1], *names[1:], *said[1:], *calls[1:]]
        # The page's other names for its offer are no padding. Its address is, and only makes the ad valid.
        chosen += repeats.distinct(
            filter(_is_a_phrase, self._leading), max(_WANTED_HEADLINES - len(chosen), 0)
        )
        spare = [*own, *self._leading, self._offer.shown_brand, self._offer.host]
        fitting = [text for text in spare if text and width(text) <= limits.HEADLINE_WIDTH]
        return _unique([*chosen, *fitting])[: max(len(_unique(chosen)), limits.MIN_HEADLINES)]

    def _names(self, own: list[str], thing: str, room: int, repeats: Repeats) -> list[str]:
        """The group's keywords as headlines, and the brand. One word alone says too little."""
        branded = [text for text in self._branded(thing) if not self._checker.broken_rule(text, "headline")]
        others = [
            *(text for text in branded if thing in text),
            *filter(_is_a_phrase, self._leading),
            *branded,
        ]
        phrases = [*filter(_is_a_phrase, own)] or others[:1]
        reworded = (name for name in phrases if repeats.add(name, may_reword=True))
        names = list(islice(reworded, max(min(room, _OWN_HEADLINES), 1)))
        if room > len(names) and not any(map(self._offer.names_brand, names)):
            names += islice((text for text in branded if repeats.add(text, may_reword=True)), 1)
        return names

    def _descriptions(self, subject: str, thing: str, calls: list[str], points: list[str]) -> list[str]:
        """The draft's sentences, then rows of points. Each call ends one of them."""
        repeats, lowered = Repeats(self._offer), self._checker.casing.lowered
        drafted = {line.text for line in self._draft.descriptions if line.writer != "built-in"}
        sentences = self._by_fit(self._draft.descriptions, subject)
        most = min(max(len(drafted), limits.MAX_DESCRIPTIONS - 1), limits.MAX_DESCRIPTIONS)
        chosen = list(islice((s for s in sentences if repeats.add(s, may_reword=s in drafted)), most))
        benefits = [lowered(p) for p in points if not self._offer.is_a_name(p) and repeats.add(p)]
        # A point that names the offer, as its price does, opens a row better than the bare name.
        named = (point for point in benefits if thing and thing.lower() in point.lower())
        endings, opening = list(map(lowered, calls)), next(named, "") or self._opening(thing)
        benefits = [point for point in benefits if point != opening]

        rows: list[str] = []
        for start in (opening, "", "", "")[: limits.MAX_DESCRIPTIONS - len(chosen)]:
            # "Oak desks at Acme. Shop oak desks." would say it twice.
            ending = next((text for text in endings if not (start and thing.lower() in text.lower())), "")
            if row := _row(start, benefits, ending):
                rows.append(row)
                endings = [text for text in endings if text != ending]
        for at, sentence in enumerate(chosen):
            is_open = endings and sentence not in drafted and not self._is_call(sentence)
            if is_open and _fits(sentence, endings[0]):
                chosen[at] = _joined(sentence, endings.pop(0))

        written = _unique([*chosen, *rows])
        # A valid ad needs two. These only name the offer again.
        names = [
            *benefits[:1],
            *([] if rows else [opening]),
            *(lowered(n) for n in self._leading if n != thing),
        ]
        least_used = sorted(map(lowered, calls), key=lambda call: any(call in text for text in written))
        starts = [*names, lowered(thing), self._offer.shown_brand, self._offer.host]
        pairs = zip(starts, cycle(least_used or [""]), strict=False)
        spare = (_joined(*pair) for pair in pairs if pair[0] and _fits(*pair))
        return _unique([*written, *spare])[: max(len(written), limits.MIN_DESCRIPTIONS)]

    def _opening(self, thing: str) -> str:
        """What is sold, and by whom."""
        brand, opening = self._offer.shown_brand, self._checker.casing.lowered(thing)
        if brand and thing and self._language == "en" and not self._offer.names_brand(thing):
            return f"{opening} {'at' if self._calls.is_shop else 'from'} {brand}"
        return opening

    def _paths(self, phrase: str) -> tuple[str, ...]:
        """The whole phrase in one or two parts, or nothing."""
        parts = [
            word
            for word in words(phrase.replace("'", "").replace("’", ""))
            if word not in linking_words(self._language)
        ]
        for cut in range(len(parts) if all(map(str.isalnum, parts)) else 0):
            paths = tuple(path for path in ("-".join(parts[:cut]), "-".join(parts[cut:])) if path)
            shown = "/".join([f"www.{self._offer.host}", *paths])
            if max(map(width, paths)) <= limits.PATH_WIDTH and width(shown) <= limits.DISPLAY_URL_WIDTH:
                return paths
        return ()


def _is_a_phrase(text: str) -> bool:
    """Scripts with wide characters put no spaces between words."""
    return " " in text or width(text) > len(text)


def _unique(texts: Sequence[str]) -> list[str]:
    firsts = {text.lower(): text for text in reversed(texts)}
    return [firsts[key] for key in dict.fromkeys(map(str.lower, texts))]


def _joined(*parts: str) -> str:
    return " ".join(part if part.endswith(STOPS) else f"{part}." for part in parts if part)


def _fits(*parts: str) -> bool:
    return width(_joined(*parts)) <= limits.DESCRIPTION_WIDTH


def _row(start: str, points: list[str], ending: str) -> str | None:
    """Follow a start with points that fit, and then the ending. Points that are used leave their list."""
    parts = [start] if start else []
    for point in points:
        if len(parts) < _PARTS_A_ROW and _fits(*parts, point, ending):
            parts.append(point)
    if len(parts) < 2:
        return None
    points[:] = [point for point in points if point not in parts]
    return _joined(*parts, ending)
