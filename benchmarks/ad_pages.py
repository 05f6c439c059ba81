"""Real pages with model-labelled drafts, for measuring ads and for fitting the checker."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from clickworth.campaign.drafts.draft import Draft, Kind
from clickworth.campaign.offers.offer import Offer
from clickworth.keywords.landing import find_brand
from clickworth.pages import Page, parse_html

LABELS = Path(__file__).parents[1] / "training/labels"


@dataclass(frozen=True)
class LabelledPage:
    offer: Offer
    """Without keywords."""
    draft: Draft
    is_benchmark: bool
    """True for the pages of `landing_pages`, whose sites the picker never saw."""

    @property
    def is_held_out(self) -> bool:
        """True for a third of the sites, on which the checker was neither fitted nor tuned."""
        return zlib.crc32(self.offer.host.encode()) % 3 == 0

    def lines(self) -> Iterator[tuple[Kind, str]]:
        yield from (("headline", line) for line in self.draft.headlines)
        yield from (("description", line) for line in self.draft.descriptions)
        yield from (("callout", line) for line in self.draft.callouts)


def html_pages(data: Path, table: str) -> Iterator[Page]:
    rows = (
        pl.scan_parquet(data / f"pages/{table}.parquet")
        .select("id", "url", "html")
        .filter(pl.col("html") != "")
    )
    return (parse_html(html, id, url or "") for id, url, html in rows.collect().iter_rows())


def labelled_pages(data: Path) -> list[LabelledPage]:
    drafts = {row.pop("id"): row for row in map(json.loads, (LABELS / "drafts.jsonl").open())}
    return [
        LabelledPage(
            Offer(page, page.url, find_brand(page), ()),
            Draft(**{k: tuple(v) for k, v in drafts[page.id].items()}),
            table == "landing_pages",
        )
        for table in ("landing_pages", "more_pages")
        for page in html_pages(data, table)
        if drafts.get(page.id, {}).get("headlines")
    ]
