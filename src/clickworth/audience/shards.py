"""Adding text to an index, and taking it out, while writing as few shards as can be."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.search import shard_text, write_shard
from clickworth.audience.store import Shard, new_part
from clickworth.errors import ClickworthError

SHARD_BYTES = 50_000_000
"""A shard takes text until it has this much, which is also the most that one change to it costs."""
_SMALL_BYTES = 1_000_000


def append(folder: Path, shards: list[Shard], pages: pl.DataFrame) -> None:
    """Small shards at the end are taken in, so that many small additions do not slow every search."""
    while shards:
        last, size = shards[-1].text_bytes, _text_bytes(pages)
        if last > max(2 * size, _SMALL_BYTES) or last + size > SHARD_BYTES:
            break
        pages = pl.concat([_read(folder, shards.pop()), pages]).unique(
            "page", keep="last", maintain_order=True
        )
    shards.append(_written(folder, pages))


def purged(folder: Path, shards: list[Shard], is_indexed: NDArray[np.bool_]) -> list[Shard]:
    """The shards without the pages that are no longer indexed, or that a later shard holds anew."""
    is_due, kept = is_indexed.copy(), []
    for shard in reversed(shards):
        pages = _read(folder, shard, "page")["page"].to_numpy()
        stays = is_due[pages]
        is_due[pages] = False
        if stays.all():
            kept.append(shard)
        elif stays.any():
            kept.append(_written(folder, _read(folder, shard).filter(stays)))
    return kept[::-1]


def _read(folder: Path, shard: Shard, columns: str = "*") -> pl.DataFrame:
    try:
        return shard_text(folder / shard.name).select(columns).collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise ClickworthError(
            f"{folder / shard.name} is damaged. Restore it, or index into a new folder."
        ) from error


def _written(folder: Path, pages: pl.DataFrame) -> Shard:
    part = new_part(folder, "text")
    try:
        write_shard(part, pages)
    except (ValueError, pl.exceptions.PolarsError) as error:  # how both libraries report a full disk
        raise ClickworthError(f"Cannot write {folder}: {error}") from error
    return Shard(part.name, _text_bytes(pages))


def _text_bytes(pages: pl.DataFrame) -> int:
    return int(pages["text"].str.len_bytes().cast(pl.Int64).sum())
