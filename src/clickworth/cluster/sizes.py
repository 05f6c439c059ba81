"""Parts that are worth handing out: neither a whole input, nor one tiny file each."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from clickworth.tables import Span, files, spans

T = TypeVar("T")
_USUAL_PACKING = 4
_FILES_PER_PART = 200
_LEAST_DEALT, _FEW_BUCKETS = 4000, 50


def bucket_count(rows: int, rows_per_bucket: int) -> int:
    """Choose how many buckets to shuffle into. In a huge job they grow, so that files stay worth reading."""
    return min(rows // rows_per_bucket + 1, max(math.isqrt(rows // _LEAST_DEALT), _FEW_BUCKETS))


def split(sources: Iterable[T]) -> list[T | Span]:
    """Replace each file with its spans. A pipe stays whole."""
    found: list[T | Span] = []
    for source in sources:
        found += (
            (spans(source) if source.is_file() else [Span(source)]) if isinstance(source, Path) else [source]
        )
    return found


def span_share(source: object) -> float:
    """How much of a part it is to read. A table in memory is a part of its own."""
    if isinstance(source, Span) and not (source.rows and source.rows.start):
        with suppress(OSError):
            return _USUAL_PACKING * source.path.stat().st_size / files.PART_BYTES + 1 / _FILES_PER_PART
    return 1
