"""Adding text to an index, and taking it out, while writing as few shards as can be."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.search import shard_text, write_shard
from clickworth.audience.store import Shard, new_part
from clickworth.errors import ClickworthError

_SHARD_BYTES = 50_000_000
"""A shard takes text until it has this much, which is also the most that one change to it costs."""
_SMALL_BYTES = 1_000_000
_BYTES_PER_PAGE = 100
_WRITERS = min(os.cpu_count() or 1, 4)


def in_shards(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, in frames of about one shard's text."""
    waiting = pl.DataFrame()
    for part in parts:
        waiting = pl.concat([waiting, part]) if waiting.height else part
        while _text_bytes(waiting) >= _SHARD_BYTES:
            end = _sizes(waiting).cum_sum().search_sorted(_SHARD_BYTES) + 1
            yield waiting[:end]
            waiting = waiting[end:]
    if waiting.height:
        yield waiting


def extended(folder: Path, shards: list[Shard], parts: Iterable[pl.DataFrame]) -> list[Shard]:
    """With a shard for each frame of `page` and `text`. Several are written side by side."""
    done = list(shards)
    running: deque[Future[Shard]] = deque()
    with ThreadPoolExecutor(_WRITERS) as writers:
        for pages in parts:
            if len(running) == _WRITERS:
                done.append(running.popleft().result())
            # Small shards are taken in, so that many small additions do not slow every search.
            while done and not running and _fits_in(done[-1], pages):
                pages = pl.concat([_read(folder, done.pop()), pages])
            running.append(
                writers.submit(_written, folder, pages.unique("page", keep="last", maintain_order=True))
            )
        return done + [shard.result() for shard in running]


def _fits_in(shard: Shard, pages: pl.DataFrame) -> bool:
    size = _text_bytes(pages)
    return shard.text_bytes <= min(max(2 * size, _SMALL_BYTES), _SHARD_BYTES - size)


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
    return int(_sizes(pages).sum())


def _sizes(pages: pl.DataFrame) -> pl.Series:
    """A page of a few words still costs something to index."""
    return pages["text"].str.len_bytes().cast(pl.Int64) + _BYTES_PER_PAGE
