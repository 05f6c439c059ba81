"""Files of conversions from clicks, as Google Ads and Microsoft Advertising import them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.platforms.customer_lists import check_upload_path, left_out_sentence
from clickworth.rendering.notebook import Shown
from clickworth.storage import write_atomically
from clickworth.tables.write import csv_bytes
from clickworth.text.counts import counted

OLDEST_CLICK = timedelta(days=90)
"""Neither platform takes a conversion for an older click."""
_ZONE = b"Parameters:TimeZone=+0000\n"


class Layout(NamedTuple):
    name: str
    parameter: str
    """The click id's name in a landing page's address."""
    header: str


_LAYOUTS = {
    "google": Layout("Google", "gclid", "Google Click ID"),
    "microsoft": Layout("Microsoft", "msclkid", "Microsoft Click ID"),
}


def layout_of(platform: str) -> Layout:
    if platform not in _LAYOUTS:
        raise ClickworthError(
            Message("{@platform} must be google or microsoft, not {given!r}.", given=platform)
        )
    return _LAYOUTS[platform]


@dataclass(frozen=True)
class OfflineConversions(Shown):
    """Conversions that are ready to upload, with an account of the clicks that have none."""

    rows: pl.DataFrame
    layout: Layout
    name: str
    clicks: int
    left_out: Mapping[str, int]
    """How many of the clicks were passed over, for each reason."""

    @property
    def summary(self) -> str:
        worth = self.rows["Conversion Value"].sum()
        return (
            f"The file for {self.layout.name} has {counted(self.rows.height, 'conversion')}"
            f"{f' worth {worth:,.2f}' if worth else ''}, from {counted(self.clicks, 'click')}."
            f"{left_out_sentence(self.left_out, 'Clicks left out')} "
            f"The account needs a conversion from imported clicks that is named {self.name!r}."
        )

    def save(self, path: str | Path) -> None:
        """Write the CSV file that the platform takes."""
        check_upload_path(path)
        write_atomically(Path(path), _ZONE + csv_bytes(self.rows))


def upload_rows(conversions: pl.DataFrame, layout: Layout, name: str, currency: str | None) -> pl.DataFrame:
    """Lay out rows of `click_id`, `time` (microseconds) and `value`.

    A platform keeps only the first conversion of one click, name and second, so these are added up.
    """
    second, value = pl.col("time").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%d %H:%M:%S"), pl.col("value")
    summed = conversions.group_by("click_id", second).agg(
        pl.when(value.count() > 0).then(value.cast(float).sum())
    )
    return summed.sort("time", "click_id").select(
        pl.col("click_id").alias(layout.header),
        pl.lit(name).alias("Conversion Name"),
        pl.col("time").alias("Conversion Time"),
        value.round(2).alias("Conversion Value"),
        pl.when(value.is_not_null()).then(pl.lit(currency, pl.String)).alias("Conversion Currency"),
    )
