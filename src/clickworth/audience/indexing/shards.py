"""Adding text to an index, and taking it out, while writing as few shards as can be."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.indexing.store import Shard, new_part
from clickworth.audience.search import shard_text, write_shard
from clickworth.cluster import Job, PartResult, Piece
from clickworth.errors import ClickworthError

_SHARD_BYTES = 50_000_000
"""A shard takes text until it has this much, which is also the most that one change to it costs."""
_SMALL_BYTES = 1_000_000
_BYTES_PER_PAGE = 100

_Plan = tuple[list[Shard], list[tuple[Piece, pl.DataFrame]]]
"""The old shards that a new one takes in, and its frames of `text`, each with the `row` of every `page`."""


def extended(
    job: Job, folder: Path, shards: list[Shard], texts: Sequence[Piece], pages: pl.DataFrame
) -> list[Shard]:
    """Write shards for these `texts`, and give all shards. `pages` has each row's `page` and `size`."""
    heights = [piece.rows for piece in texts]
    rows = (
        pages.with_columns(frame=np.arange(len(texts), dtype=np.int32).repeat(heights))
        .with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32).over("frame"))
        .filter(pl.col("page").is_last_distinct())
        .with_columns(shard=(pl.col("size").cum_sum() - pl.col("size")) // _SHARD_BYTES)
    )
    kept = list(shards)
    plans: list[_Plan] = []
    for own in rows.partition_by("shard"):
        # Small shards are taken in, so that many small additions do not slow every search.
        taken, size = list[Shard](), int(own["size"].sum())
        while (
            kept
            and not plans
            and kept[-1].text_bytes <= min(max(2 * size, _SMALL_BYTES), _SHARD_BYTES - size)
        ):
            taken.insert(0, kept.pop())
            size += taken[0].text_bytes
        plans.append(
            (taken, [(texts[one["frame"][0]], one["row", "page"]) for one in own.partition_by("frame")])
        )
    written = job.map(partial(_write, folder), plans)
    return kept + [Shard(*result["shard"][0].load().row(0)) for result in written]


def _write(folder: Path, plan: _Plan) -> PartResult:
    old = [_read(folder, shard) for shard in plan[0]]
    new = [rows.select("page", text=piece.load()["text"].gather(rows["row"])) for piece, rows in plan[1]]
    pages = pl.concat(old + new).unique("page", keep="last", maintain_order=True)
    yield "shard", pl.DataFrame([asdict(_written(folder, pages))])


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
    return Shard(part.name, int(sizes(pages).sum()))


def sizes(pages: pl.DataFrame) -> pl.Series:
    """Give what each page costs to index, in bytes."""
    return pages["text"].str.len_bytes().cast(pl.Int64) + _BYTES_PER_PAGE
