"""How many of a campaign's converters each method would have reached, from what was known beforehand."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.classic import KeywordSource
from clickworth.audience.evaluation.gains import Evaluation, Standing, summarise
from clickworth.audience.indexing.store import Snapshot
from clickworth.audience.lists import numbers_of
from clickworth.audience.ranking.learning import fit_ranker
from clickworth.audience.ranking.trials import MIN_CONVERTERS, Split, cut_at
from clickworth.audience.ranking.view import View, numbers_where
from clickworth.audience.search import NONE, Numbers, Weights, words_of
from clickworth.audience.subject import NOT_COVERED, OFF_SUBJECT
from clickworth.audience.urls import at_addresses
from clickworth.audience.visits import NO_TIME, Graph, Visits
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page
from clickworth.text.counts import Size, counted
from clickworth.text.language import detect_language

_log = logging.getLogger(__name__)

DEFAULT, MOST_ACTIVE = "default", "most active users"
_COPIES_SOUGHT, _COPY_OVERLAP = 100, 0.9
_HELD_PAGES, _HELD_SHARE, _ROUNDS = 60, 0.2, 4
_ENOUGH_PAGES = 10
_CUTS = (0.8, 0.65, 0.5)
"""The share of the log that audiences come from. A log with few returning users needs an earlier cut."""


@dataclass(frozen=True)
class Setup:
    """How the audiences are made, so that the figures hold for the audience that the user will get."""

    sizes: Sequence[Size]
    keywords: Mapping[str, KeywordSource]
    """A classic search for each name."""
    blocked: Numbers
    opted_out: Numbers


@dataclass(frozen=True)
class _Campaign:
    view: View
    page: Page
    converters: Numbers


def against_converters(
    snapshot: Snapshot,
    pages: Sequence[Page],
    converters: Sequence[pl.DataFrame],
    start: int | None,
    setup: Setup,
) -> Evaluation:
    """Measure real campaigns. Their landing pages, and all from the start on, are out of the log."""
    own = _own_and_copies(snapshot, pages)
    hidden = np.append(own, setup.blocked)
    visits, notes = _until_start(snapshot.contents.visits, own, converters, start)
    graph = Graph.of(visits.without(hidden), snapshot.graph.users, snapshot.graph.pages)
    view = replace(_learnt(snapshot, visits, hidden), graph=graph)
    campaigns, listed = [], 0
    for page, rows in zip(pages, converters, strict=True):
        users = numbers_of(rows["user_id"], snapshot.contents.users)
        listed += rows["user_id"].n_unique()
        if len(known := users[graph.activity[users] > 0]):
            campaigns.append(_Campaign(view, page, known))
    if not campaigns:
        raise ClickworthError(
            f"None of the {listed:,} converters has a visit in the index, other than to the landing page or "
            "since the start. Check that both tables use the same user ids."
        )
    notes = [*_off_subject(snapshot, pages, hidden), *notes, _landing_note(snapshot, own)]
    if unknown := listed - sum(len(campaign.converters) for campaign in campaigns):
        notes.append(
            f"{unknown:,} of {listed:,} converters have no other visit. "
            "No method could find them, and they are not counted."
        )
    if len(campaigns) < len(pages):
        notes.append(f"Pages without a converter in the log, left out: {len(pages) - len(campaigns):,}.")
    subject = pages[0].id if len(pages) == 1 else f"{len(campaigns):,} campaigns"
    return summarise(subject, notes, _standings(campaigns, setup), setup.sizes)


def _own_and_copies(snapshot: Snapshot, pages: Sequence[Page]) -> Numbers:
    """Find the landing pages in the index, by address or, as a page may have several, by their words."""
    search, keys = snapshot.search, snapshot.contents.pages["key"]
    names = [name for page in pages for name in (page.url, page.id)]
    for page in pages:
        text = f"{page.title}\n{page.description}\n{page.text}"
        words = set(words_of(text))
        hits = search.search(search.terms(text, page.language), NONE).best(_COPIES_SOUGHT)
        for number, other in search.texts(hits.pages[hits.scores >= hits.scores.max(initial=0) / 2]).items():
            theirs = set(words_of(other))
            if len(words & theirs) >= _COPY_OVERLAP * len(words | theirs):
                names.append(keys[number])
    return numbers_where(at_addresses(keys, names))


def _off_subject(snapshot: Snapshot, pages: Sequence[Page], hidden: Numbers) -> list[str]:
    view = View(snapshot.search, snapshot.graph, snapshot.manifest.ranker, hidden)
    return [f"{page.id}: {OFF_SUBJECT}" for page in pages if not view.covers(page, NONE)]


def _landing_note(snapshot: Snapshot, landing: Numbers) -> str:
    if count := np.isin(snapshot.contents.visits.page, landing).sum():
        return f"The {count:,} visits to the landing page itself are left out."
    return (
        "The log shows no visit to the landing page. If it has some, under an address that was not given, "
        "they flatter the result."
    )


def _until_start(
    visits: Visits, landing: Numbers, converters: Sequence[pl.DataFrame], start: int | None
) -> tuple[Visits, list[Message | str]]:
    """Keep the visits before the campaign's start, or else before its first sign, and note which it was."""
    why: Message | str = "the campaign's start"
    if start is None:
        if not (visits.time != NO_TIME).any():
            return visits, ["The visits have no times, so any that followed the campaign's start count too."]
        conversions = [time for rows in converters for time in rows["time"].drop_nulls()]
        arrivals = visits.time[np.isin(visits.page, landing) & (visits.time != NO_TIME)]
        if not conversions and not len(arrivals):
            return visits, [
                Message("No start is known, so the whole log counts. If it runs past that, give {@start}.")
            ]
        start = int(min(conversions or arrivals))
        sign = "conversion" if conversions else "visit to the landing page"
        why = Message("the first {sign} ({@start} sets another)", sign=sign)
    before = visits.before(start)
    when = Message("before {time}, {why}", time=_spelled(start), why=why)
    if not len(before):
        raise ClickworthError(Message("The index has no visit with a time {when}.", when=when))
    return before, [Message("Only the {count:,} visits {when}, are used.", count=len(before), when=when)]


def _spelled(time: int) -> str:
    return f"{np.datetime64(time, 'us').astype('datetime64[s]')} UTC".replace("T", " ", 1)


def _learnt(snapshot: Snapshot, visits: Visits, hidden: Numbers) -> View:
    """Fit a ranker on these visits alone, as the stored one has seen the whole log."""
    pages = snapshot.contents.indexed()
    pages = pages[~np.isin(pages, hidden)]
    ranker = fit_ranker(
        snapshot.search, visits.without(hidden), pages, snapshot.graph.pages, hidden, tell=False
    )
    return View(snapshot.search, snapshot.graph, ranker, hidden)


def on_held_out_pages(snapshot: Snapshot, like: Sequence[Page], setup: Setup) -> Evaluation:
    """Estimate the gain without converters: the later visitors of held-out pages stand in for them."""
    hidden = np.append(_own_and_copies(snapshot, like), setup.blocked)
    view = View.of(snapshot, hidden)
    covered = [page for page in like if view.covers(page, NONE)]
    if like and not covered:
        raise ClickworthError(
            Message(
                "{page}: {why} So other pages cannot stand in for it. Give {@converters} to measure it.",
                page=like[0].id,
                why=NOT_COVERED,
            )
        )
    pages = snapshot.contents.indexed()
    count = min(_HELD_PAGES, max(int(_HELD_SHARE * len(pages)), 1))
    candidates = _most_similar(snapshot, covered) if covered else pages
    split, cut = _latest_split(snapshot.contents.visits.without(hidden), snapshot.graph, candidates)
    random = np.random.default_rng(1)
    held = split.eligible(candidates)[:count] if covered else split.draw(candidates, count, random)
    standings = list(_standings(_held_out(snapshot, split, held, hidden, random), setup))
    if not standings:
        raise ClickworthError(
            Message(
                "No {similar}page has {least} {later}visitors who also went elsewhere, so none can be held "
                "out. Add visits, or give a campaign's {@converters}.",
                similar="similar " if like else "",
                least=MIN_CONVERTERS,
                later="" if cut is None else "later ",
            )
        )
    notes = [
        *_off_subject(snapshot, like, hidden),
        "An estimate: each page was taken out of the index, and its visitors stand in for converters. "
        "Visiting is easier to foresee than buying.",
        "The visits have no times, so their order is ignored, which flatters every method."
        if cut is None
        else f"Audiences come from the visits before {_spelled(cut)}, and converters from those after.",
    ]
    subject = counted(len(standings), "held-out page") + (f" like {like[0].id}" if len(like) == 1 else "")
    return summarise(subject, notes, standings, setup.sizes)


def _latest_split(visits: Visits, graph: Graph, candidates: Numbers) -> tuple[Split, int | None]:
    """Cut the log as late as leaves enough pages to hold out. Only a log without times stays whole."""
    cuts: list[int | None] = [time for share in _CUTS if (time := cut_at(visits, share)) is not None]
    for cut in cuts or [None]:
        split = Split.of(visits, graph.users, graph.pages, cut)
        if len(split.eligible(candidates)) >= _ENOUGH_PAGES:
            break
    return split, cut


def _most_similar(snapshot: Snapshot, pages: Sequence[Page]) -> Numbers:
    """List each page's best hit, then each one's second best, and so on."""
    view = View(snapshot.search, snapshot.graph, snapshot.manifest.ranker, NONE)
    hits = [view.hits(page, NONE).pages for page in pages]
    places = np.concatenate([np.arange(len(found)) for found in hits])
    return np.array(list(dict.fromkeys(np.concatenate(hits)[np.argsort(places, kind="stable")])), np.int32)


def _held_out(
    snapshot: Snapshot, split: Split, held: Numbers, landing: Numbers, random: np.random.Generator
) -> Iterator[_Campaign]:
    """Make a campaign of each held-out page, hidden with its copies as a landing page would be."""
    pages = {
        number: Page(snapshot.contents.pages["url"][number], text, detect_language(text), is_html=False)
        for number, text in snapshot.search.texts(held).items()
    }
    groups = [held[start::_ROUNDS] for start in range(min(_ROUNDS, len(held)))]
    hidden = [
        np.concatenate([group, landing, _own_and_copies(snapshot, [pages[n] for n in group.tolist()])])
        for group in groups
    ]
    learnt = _learnt(snapshot, split.history, np.concatenate([landing, *hidden]))
    for group, out in zip(groups, hidden, strict=True):
        view = replace(learnt, graph=split.without(out), hidden=out)
        for trial in split.trials(group, view.graph, random):
            yield _Campaign(view, pages[trial.page], trial.converters)


def _standings(campaigns: Iterable[_Campaign], setup: Setup) -> Iterator[Standing]:
    failures: dict[str, str] = {}
    for campaign in campaigns:
        view, page = campaign.view, campaign.page
        scores = {DEFAULT: view.rank(page, NONE).scores}
        for name, extract in setup.keywords.items():
            try:
                scores[name] = view.rank_by_search(page, NONE, extract(page)).scores
            except ClickworthError as error:
                scores[name] = np.zeros(view.graph.users, np.float32)
                failures.setdefault(name, str(error))
        scores[MOST_ACTIVE] = view.graph.activity.copy()
        for values in scores.values():
            values[setup.opted_out] = 0
        places = {name: _places(values, campaign.converters) for name, values in scores.items()}
        yield Standing(len(view.graph.present), places)
    for name, cause in failures.items():
        _log.warning("%s found nobody for some pages. The first: %s", name, cause)


def _places(scores: Weights, converters: Numbers) -> NDArray[np.float64]:
    """For each converter, how many users are ahead, and how many level. The unranked are out of reach."""
    ordered, own = np.sort(scores), scores[converters]
    first, last = np.searchsorted(ordered, own, "left"), np.searchsorted(ordered, own, "right")
    return np.array([np.where(own > 0, len(scores) - last, np.inf), last - first])
