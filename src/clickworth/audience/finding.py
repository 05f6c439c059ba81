"""Audiences and similar pages, as tables."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.classic import KeywordSource
from clickworth.audience.indexing.store import Snapshot
from clickworth.audience.ranking.view import Ranking, View, own_pages
from clickworth.audience.search import Numbers, Weights
from clickworth.audience.subject import NOT_COVERED, OFF_SUBJECT, is_covered
from clickworth.audience.urls import site_of
from clickworth.audience.visits import Graph
from clickworth.errors import ClickworthError
from clickworth.pages import Page
from clickworth.text.urls import url_key

_log = logging.getLogger(__name__)

_REASONS = 3
_TERMS_SHOWN = 8
_SEEDS_ALONE = f"{NOT_COVERED} Only the seeds speak for this audience."


def users_by_page(users: pl.DataFrame, pages: Sequence[Page], what: str) -> list[pl.DataFrame]:
    """For each page, the rows that name it, by its id or its address, or that name no page.

    A `campaign` column counts only if it names one of the pages. Mostly it says where a customer came from.
    """
    owns = [{url_key(page.id), url_key(page.url)} for page in pages]
    if not set().union(*owns).isdisjoint(map(url_key, users["campaign"].drop_nulls().unique())):
        users = users.with_columns(page=pl.coalesce("page", "campaign"))
    names = users["page"].drop_nulls().unique(maintain_order=True)
    keys = {name: url_key(name) for name in names}
    named = [[name for name, key in keys.items() if key in own] for own in owns]
    found = [users.filter(pl.col("page").is_null() | pl.col("page").is_in(own)) for own in named]
    if not any(rows.height for rows in found):
        cause = f"name none of the pages, but {names[0]!r}; the first page is {pages[0].id!r}" if keys else ""
        raise ClickworthError(f"The {what} {cause or 'list no user'}.")
    return found


def audience(
    snapshot: Snapshot,
    view: View,
    page: Page,
    count: int,
    seeds: Numbers,
    opted_out: Numbers,
    keywords: KeywordSource | None,
) -> pl.DataFrame:
    """Give the best `count` users for one page, without seeds and opt-outs, each with their reasons."""
    own = own_pages(snapshot, page)
    if keywords is None:
        ranking = view.rank(page, own, np.setdiff1d(seeds, opted_out))
        if not view.graph.popularity[ranking.hits.pages].any():
            basis = "the seeds" if len(seeds) else "activity"
            _log.warning(
                "%s: no visited page shares a word with it. Users are ranked by %s alone.", page.id, basis
            )
        is_about = is_covered(view.search, page, ranking.hits)
    else:
        ranking, is_about = view.rank_by_search(page, own, keywords(page)), view.covers(page, own)
    if not is_about:
        _log.warning("%s: %s", page.id, _SEEDS_ALONE if len(seeds) else OFF_SUBJECT)
    ranking.scores[np.append(seeds, opted_out)] = 0
    users = ranking.best(count)
    if len(users) < count:
        _log.warning(
            "%s: only %s of the %s users asked for qualify.", page.id, f"{len(users):,}", f"{count:,}"
        )
    return pl.DataFrame(
        {"user_id": snapshot.contents.users.gather(users), "score": _rounded(ranking.scores[users])}
    ).select(pl.lit(page.id).alias("page"), pl.all(), visited=_visited(snapshot, view.graph, ranking, users))


def _rounded(scores: Weights) -> pl.Series:
    return pl.Series(scores).cast(pl.Float64).round_sig_figs(7)


def _visited(snapshot: Snapshot, graph: Graph, ranking: Ranking, users: NDArray[np.intp]) -> pl.Series:
    """Each user's pages that counted most. Someone who is there for their activity shows their latest."""
    links = graph.by_user[users]
    counts, worth = np.diff(links.indptr), ranking.relevance[links.indices]
    has_reason = np.add.reduceat(worth, links.indptr[:-1]) > 0
    worth = np.where(has_reason.repeat(counts), worth, links.data)
    pages = snapshot.contents.pages
    places = []
    for _ in range(_REASONS):
        best = np.maximum.reduceat(worth, links.indptr[:-1])
        tied = np.flatnonzero(worth == best.repeat(counts))
        first = tied[np.searchsorted(tied, links.indptr[:-1])]
        url = pl.coalesce(pl.col("url", "key").gather(links.indices[first]))
        places.append(pages.select(pl.when(pl.Series(best > 0)).then(url)).to_series())
        worth[first] = 0
    return pl.select(pl.concat_list(places).list.drop_nulls()).to_series()


def similar_pages(
    snapshot: Snapshot, view: View, page: Page, top: int, by_site: bool, keywords: KeywordSource | None
) -> pl.DataFrame:
    """Give the `top` pages or sites most like this page, with the terms that matched."""
    terms = view.terms(page, keywords(page) if keywords else None)
    hits = view.search.search(terms, np.append(view.hidden, own_pages(snapshot, page)))
    found = snapshot.contents.pages[hits.pages].with_columns(
        site_of(pl.col("key")),
        number=hits.pages,
        score=_rounded(hits.scores / hits.scores.max(initial=1e-12)),
        visitors=view.graph.popularity[hits.pages].astype(np.int64),
    )
    found = (_sites(found, view.graph) if by_site else found).head(top)
    if found.is_empty():
        _log.warning("%s: no %s in the index shares a word with it.", page.id, "site" if by_site else "page")
    matches = view.search.matches(terms, found["number"].to_numpy())
    matched = pl.Series([words[:_TERMS_SHOWN] for words in matches.values()], dtype=pl.List(pl.String))
    columns = (
        ("site", "score", "pages", "visitors", "url") if by_site else ("url", "title", "score", "visitors")
    )
    return found.with_columns(page=pl.lit(page.id), terms=matched).select("page", *columns, "terms")


def _sites(pages: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """Group pages by site.

    A site scores as its best page. Its pages are those that score at least half as much.
    """
    close = pages.drop_nulls("site").filter(pl.col("score") >= pl.col("score").max().over("site") / 2)
    sites = close.group_by("site", maintain_order=True).agg(
        pl.col("score", "url", "number").first(), pages=pl.len(), numbers="number"
    )
    visitors = [len(np.unique(graph.by_page[numbers.to_numpy()].indices)) for numbers in sites["numbers"]]
    return sites.with_columns(visitors=pl.Series(visitors, dtype=pl.Int64))
