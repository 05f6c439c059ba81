"""Where a display campaign shows its ads and to whom, as the lists that Google Ads takes."""

import logging
from typing import NamedTuple

import polars as pl

from clickworth.holdout import Holdout
from clickworth.tables import csv_bytes
from clickworth.text.counts import counted

_log = logging.getLogger(__name__)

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


def users_csv(users: pl.DataFrame, holdout: str | float = "10%") -> bytes:
    """Write an audience's ids, without those of the control group."""
    control = Holdout.of(holdout)
    kept = [user for user in users["user_id"] if not control.holds(user)]
    if held := users.height - len(kept):
        _log.info("%s leaves out %s in the control group.", USERS_FILE, counted(held, "user"))
    return csv_bytes(pl.Series("user_id", kept, pl.String).to_frame())
