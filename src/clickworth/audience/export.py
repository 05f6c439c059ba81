"""An audience as files for the ad platforms: its people, placements and custom segment."""

import logging
from collections.abc import Sequence

import polars as pl

from clickworth.audience import AudienceIndex
from clickworth.audience.classic import KeywordSource
from clickworth.audience.lists import Listed, read_words
from clickworth.audience.urls import on_sites, site_of, url_keys
from clickworth.errors import ClickworthError, Message
from clickworth.pages import Page
from clickworth.platforms.display import USERS_FILE, Targets, users_csv

_log = logging.getLogger(__name__)

_SEGMENT_KEYWORDS, _SEGMENT_URLS, _PLACEMENTS = 30, 30, 200
_CLOSE_ENOUGH = 0.4
"""A page is exported if it scores this share of the best one: further down, pages share only stray words."""
_CANDIDATES = 1000
_PLACEMENT_LENGTH = 250


def export_files(
    index: AudienceIndex,
    pages: Sequence[Page],
    users: pl.DataFrame,
    *,
    block_sites: Listed = (),
    block_words: Listed = (),
    keywords: KeywordSource | None = None,
    holdout: str | float = "10%",
    cluster: str | None = None,
) -> dict[str, bytes]:
    """The audience that `find` gave for one page, and its placements and custom segment, as files by name."""
    if len(pages) != 1:
        raise ClickworthError(Message("{@export} takes one landing page, not {count:,}.", count=len(pages)))
    targets = targets_for(index, pages[0], block_sites, block_words, keywords, cluster)
    return {USERS_FILE: users_csv(users, holdout)} | targets.files()


def targets_for(
    index: AudienceIndex,
    page: Page,
    block_sites: Listed = (),
    block_words: Listed = (),
    keywords: KeywordSource | None = None,
    cluster: str | None = None,
) -> Targets:
    """Choose the placements and the custom segment. A page that is off the subject has only keywords."""
    segment = _segment_keywords(page, read_words(block_words))
    if not index.covers(page, cluster=cluster):
        return Targets((), segment, ())
    similar = index.similar(
        page,
        top=_CANDIDATES,
        block_sites=block_sites,
        block_words=block_words,
        keywords=keywords,
        cluster=cluster,
        warn=False,
    )
    urls = _exported_urls(page, similar)
    placements = urls.filter(urls.str.len_chars() <= _PLACEMENT_LENGTH).head(_PLACEMENTS)
    return Targets(tuple(placements), segment, tuple(urls.head(_SEGMENT_URLS)))


def _exported_urls(page: Page, similar: pl.DataFrame) -> pl.Series:
    """Close pages that have a web address, on sites other than the advertiser's own."""
    own = pl.select(site_of(pl.lit(url_keys(pl.Series([page.url]))))).to_series().drop_nulls()
    is_own = on_sites(url_keys(similar["url"]), own)
    others = similar.filter(~is_own, site_of(pl.lit(url_keys(similar["url"]))).is_not_null())
    urls = others.filter(pl.col("score") >= _CLOSE_ENOUGH * pl.col("score").max())["url"]
    if urls.is_empty():
        _log.warning("No similar page has an address on another site, so there are no placements or URLs.")
    return urls.str.replace_all(" ", "%20", literal=True)


def _segment_keywords(page: Page, blocked: Sequence[str]) -> tuple[str, ...]:
    from clickworth.keywords import extract_keywords
    from clickworth.platforms.limits import keyword_problem, keyword_text

    try:
        found = extract_keywords(page, top=_SEGMENT_KEYWORDS, exclude=blocked)
    except ClickworthError as error:
        _log.warning("There are no segment keywords. %s", error)
        found = []
    accepted = [keyword_text(keyword.text) for keyword in found if keyword_problem(keyword.text) is None]
    return tuple(dict.fromkeys(accepted))
