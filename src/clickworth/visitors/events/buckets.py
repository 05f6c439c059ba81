"""A log of any size, as buckets of whole visitors. The rows that a rule needs are gathered first."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from clickworth.cluster import (
    Job,
    PartResult,
    Piece,
    Result,
    bucket_count,
    gathered,
    grouped,
    joined,
    partitioned,
    span_share,
    split,
)
from clickworth.tables import Span, TableSource
from clickworth.visitors.events import rules
from clickworth.visitors.events.orders import with_buyers
from clickworth.visitors.events.parts import Reading, event_parts
from clickworth.visitors.events.reading import Conversions, log_readings, reading_of
from clickworth.visitors.events.rules import LeftOut

EVENTS_PER_BUCKET = 1_000_000
_QUICKLY_READ = 8
"""So many parts are read in the time that starting workers would take."""

Bucket = list[Piece]
Step = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class PartitionedLog:
    """A log in buckets, each of which holds whole visitors."""

    buckets: list[Bucket]
    """To be read with `events_in`."""
    currency: str | None
    hours: pl.DataFrame


def partition_log(
    job: Job,
    sources: Sequence[TableSource],
    columns: Mapping[str, str],
    until: int | None,
    *,
    conversions: Conversions = None,
) -> PartitionedLog:
    """What `read_events` gives, with the same notes."""
    files, reading = list(grouped(split(sources), span_share)), reading_of(columns, conversions)
    results = list(job.map(partial(_read, reading, until), files, spread=len(files) > _QUICKLY_READ))
    read = joined(gathered(results, "read"))
    log_readings(read.select("source", "understood").iter_rows())
    rules.check_start(read["start"], until)
    shuffle = _Shuffle(job, sum(piece.rows for piece in gathered(results, "rows")))
    parts = shuffle.parts(results)
    attribution = rules.Attribution.of(joined(gathered(results, "senders")), reading.conversions)
    if attribution.joins_accounts:
        parts = shuffle.run(parts)
    buckets = shuffle.run(parts, attribution.apply, by_order=attribution.joins_orders)
    if attribution.joins_orders:
        buckets = shuffle.run(buckets, with_buyers)
    results = list(job.map(_summary, buckets))
    hours = joined(gathered(results, "hours"))
    currency = rules.conclude(hours, joined(gathered(results, "currencies")).to_series(), _left_out(results))
    return PartitionedLog(buckets, currency, hours)


def events_in(bucket: Bucket) -> pl.DataFrame:
    """With the columns of an `EventLog`. Finishing the rows again costs less than storing them again."""
    return rules.finished(joined(bucket), LeftOut())[0]


class _Shuffle:
    def __init__(self, job: Job, rows: int) -> None:
        self._job, self._rows = job, rows
        self._count = bucket_count(rows, EVENTS_PER_BUCKET)

    def parts(self, results: list[Result]) -> list[Bucket]:
        return list(
            grouped(gathered(results, "rows"), lambda piece: piece.rows, self._rows / self._count + 1)
        )

    def run(self, parts: list[Bucket], step: Step | None = None, *, by_order: bool = False) -> list[Bucket]:
        """After `step`, rows with one `user_id` meet in one bucket, in their order. So can an order's."""
        results = list(self._job.map(partial(_partition, self._count, step, by_order), parts))
        return [bucket for number in range(self._count) if (bucket := gathered(results, str(number)))]


def _partition(count: int, step: Step | None, by_order: bool, part: Bucket) -> PartResult:
    frame = step(joined(part)) if step else joined(part)
    if count == 1 or frame.is_empty():
        yield "0", frame
        return
    # Rows without an id belong together no more than any others.
    key = pl.coalesce("order_id", "user_id") if by_order and "order_id" in frame else pl.col("user_id")
    number = pl.when(key.is_null()).then(pl.int_range(pl.len(), dtype=pl.UInt64)).otherwise(key.hash())
    yield from partitioned(frame, number % count)


def _read(reading: Reading, until: int | None, sources: Sequence[TableSource | Span]) -> PartResult:
    for frame, name, understood in (part for source in sources for part in event_parts(source, reading)):
        yield "read", frame.select(start=pl.min("time"), source=pl.lit(name), understood=pl.lit(understood))
        yield "rows", (rows := rules.until(frame, until))
        yield "senders", rules.senders(rows)


def _summary(bucket: Bucket) -> PartResult:
    left = LeftOut()
    frame, currencies = rules.finished(joined(bucket), left)
    yield "hours", rules.by_hour(frame)
    yield "currencies", pl.Series(currencies, dtype=pl.String).to_frame()
    yield "left", pl.DataFrame(left)


def _left_out(results: list[Result]) -> LeftOut:
    return LeftOut({counts.name: int(counts.sum()) for counts in joined(gathered(results, "left"))})
