"""Where a display campaign shows its ads and to whom, as the lists that Google Ads takes."""

from typing import NamedTuple

import polars as pl

from clickworth.tables import csv_bytes

USERS_FILE = "users.csv"
TARGET_FILES = {"placements.csv": "Placement", "segment-keywords.csv": "Keyword", "segment-urls.csv": "URL"}
"""The file and the header for each of the `Targets`."""


class Targets(NamedTuple):
    placements: tuple[str, ...]
    keywords: tuple[str, ...]
    urls: tuple[str, ...]
    """With the keywords, they make a custom segment."""

    def files(self) -> dict[str, bytes]:
        return {
            name: csv_bytes(pl.Series(header, values, pl.String).to_frame())
            for (name, header), values in zip(TARGET_FILES.items(), self, strict=True)
        }


def users_csv(users: pl.DataFrame) -> bytes:
    return csv_bytes(users.select("user_id"))
