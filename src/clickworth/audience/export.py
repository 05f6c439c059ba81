"""Audience jobs that need more than the index: keywords for the classic search, and files for Google Ads."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from clickworth.audience import AudienceIndex
from clickworth.audience.finding import KeywordSource
from clickworth.audience.lists import Listed, read_words
from clickworth.audience.urls import on_sites, site_of, url_keys
from clickworth.errors import ClickworthError
from clickworth.pages import Page

if TYPE_CHECKING:
    from clickworth.keywords.extract import Extractor
    from clickworth.platforms.display import Targets

_log = logging.getLogger(__name__)

_SEARCH_KEYWORDS = 10
_SEGMENT_KEYWORDS, _SEGMENT_URLS, _PLACEMENTS = 30, 30, 200
_CLOSE_ENOUGH = 0.4
"""A page is exported if it scores this share of the best one: further down, pages share only stray words."""
_CANDIDATES = 1000
_PLACEMENT_LENGTH = 250


def keyword_source(method: str, keywords: str | None) -> KeywordSource | None:
    """What `--method` and `--keywords` ask for: None for the default, else the classic search's keywords."""
    if method not in ("default", "search"):
        raise ClickworthError(f"There is no method {method!r}. Use default or search.")
    if method == "search":
        return _extractor(keywords or "default")
    if keywords is not None:
        raise ClickworthError("--keywords works with --method search only.")
    return None


def keyword_sources(methods: Sequence[str]) -> dict[str, KeywordSource]:
    """A classic search for each of these keyword methods, by default for all."""
    from clickworth.keywords.extract import CLASSIC_METHODS

    return {f"search: {method}": _extractor(method) for method in methods or ("default", *CLASSIC_METHODS)}


def _extractor(method: str) -> KeywordSource:
    from clickworth.keywords.extract import Extractor

    return partial(_keywords, Extractor(method, _SEARCH_KEYWORDS))


def _keywords(extract: "Extractor", page: Page) -> list[str]:
    return [keyword.text for keyword in extract(page)]


def export_files(
    index: AudienceIndex,
    pages: Sequence[Page],
    users: pl.DataFrame,
    *,
    block_sites: Listed = (),
    block_words: Listed = (),
    keywords: KeywordSource | None = None,
    cluster: str | None = None,
) -> dict[str, bytes]:
    """The audience that `find` gave for one page, and its placements and custom segment, as files by name."""
    from clickworth.platforms.display import USERS_FILE, users_csv

    if len(pages) != 1:
        raise ClickworthError(f"--export takes one landing page, not {len(pages):,}.")
    targets = targets_for(index, pages[0], block_sites, block_words, keywords, cluster)
    return {USERS_FILE: users_csv(users)} | targets.files()


def targets_for(
    index: AudienceIndex,
    page: Page,
    block_sites: Listed = (),
    block_words: Listed = (),
    keywords: KeywordSource | None = None,
    cluster: str | None = None,
) -> "Targets":
    from clickworth.platforms.display import Targets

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
    segment = _segment_keywords(page, read_words(block_words))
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
