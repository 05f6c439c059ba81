"""Monthly searches, which tools give as a count, as "1.2K" or as a range."""

import logging
from dataclasses import replace

import polars as pl

from clickworth.tables import Table

_log = logging.getLogger(__name__)
_RANGE = r"^([0-9].*?)\s*[-–—]\s*([0-9].*)$"
_SUFFIX = r"(?i)([0-9])\s*(k|tsd|m|mio)?\.?\+?$"
_SCALES = {"k": 1e3, "tsd": 1e3, "m": 1e6, "mio": 1e6}


def volumes(table: Table) -> pl.Series:
    """A range counts as the geometric mean of its ends."""
    text = table.text("volume")
    ends = text.str.extract_groups(_RANGE).struct.unnest()
    least, most = (_counts(table, end.fill_null(text)) for end in ends)
    least = least.fill_null(table.numbers("min_volume", whole=True))
    most = most.fill_null(table.numbers("max_volume", whole=True))
    is_range = (least != most).fill_null(False)
    if is_range.any():
        _log.info("%s gives search volumes as ranges. Each counts as its geometric middle.", table.source)
    return (least.clip(1) * most).sqrt().zip_with(is_range, least).round().cast(pl.Int64, strict=False)


def _counts(table: Table, text: pl.Series) -> pl.Series:
    if "volume" not in table or table.frame["volume"].dtype.is_numeric():
        counts = table.numbers("volume")
    else:
        scale = text.str.extract(_SUFFIX, 2).str.to_lowercase().replace_strict(_SCALES, default=1.0)
        digits = replace(table, frame=table.frame.with_columns(volume=text.str.replace(_SUFFIX, "${1}")))
        counts = digits.numbers("volume", whole=True) * scale
    table.reject(counts < 0, "volume", "is below zero")
    return counts
