"""A log of any size, as buckets of whole visitors. The rows that a rule needs are dealt together first."""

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
    dealt,
    gathered,
    grouped,
    joined,
    span_share,
    split,
)
from clickworth.tables import Span, TableSource
from clickworth.visitors.events import rules
from clickworth.visitors.events.reading import event_frames, say_readings
from clickworth.visitors.events.rules import LeftOut

EVENTS_PER_BUCKET = 1_000_000
_QUICKLY_READ = 8
"""So many parts are read in the time that starting workers would take."""

Bucket = list[Piece]


@dataclass(frozen=True)
class DealtLog:
    buckets: list[Bucket]
    """To be read with `events_in`."""
    currency: str | None
    hours: pl.DataFrame


def deal_log(
    job: Job, sources: Sequence[TableSource], columns: Mapping[str, str], until: int | None
) -> DealtLog:
    """What `read_events` gives, with the same notes."""
    files = list(grouped(split(sources), span_share))
    results = list(job.map(partial(_read, columns, until), files, spread=len(files) > _QUICKLY_READ))
    read = joined(gathered(results, "read"))
    say_readings(read.select("source", "reading").iter_rows())
    rules.check_start(read["start"], until)
    dealer, left = _Dealer(job, sum(piece.rows for piece in gathered(results, "rows"))), LeftOut()
    if read["has_message_ids"].any():
        results = list(job.map(_without_repeats, dealer.deal(dealer.parts(results), "message_id")))
        left += _left_out(results)
    parts, kinds = dealer.parts(results), joined(gathered(results, "ids"))
    by_browser = rules.goes_by_browser(kinds)
    if by_browser and kinds["account_alone"].any():
        parts = dealer.deal(parts, "user_id")
    buckets = dealer.deal(parts, "user_id", rules.named_by_browser if by_browser else None)
    results = list(job.map(_summary, buckets))
    hours = joined(gathered(results, "hours"))
    currency = rules.conclude(
        hours, joined(gathered(results, "currencies")).to_series(), left + _left_out(results)
    )
    return DealtLog(buckets, currency, hours)


def events_in(bucket: Bucket) -> pl.DataFrame:
    """With the columns of an `EventLog`. Finishing the rows again costs less than storing them again."""
    return rules.finished(joined(bucket), LeftOut())[0]


class _Dealer:
    def __init__(self, job: Job, rows: int) -> None:
        self._job, self._rows = job, rows
        self._count = bucket_count(rows, EVENTS_PER_BUCKET)

    def parts(self, results: list[Result]) -> list[Bucket]:
        return list(
            grouped(gathered(results, "rows"), lambda piece: piece.rows, self._rows / self._count + 1)
        )

    def deal(
        self, parts: list[Bucket], column: str, first: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    ) -> list[Bucket]:
        """Rows that agree in `column` meet in one bucket, in their order. `first` is applied to each part."""
        results = list(self._job.map(partial(_deal, column, self._count, first), parts))
        return [bucket for number in range(self._count) if (bucket := gathered(results, str(number)))]


def _deal(
    column: str, count: int, first: Callable[[pl.DataFrame], pl.DataFrame] | None, part: Bucket
) -> PartResult:
    frame = first(joined(part)) if first else joined(part)
    if count == 1 or frame.is_empty():
        yield "0", frame
        return
    key = pl.col(column) if column in frame else pl.lit(None, pl.String)
    # Rows without the column belong together no more than any others.
    number = (
        pl.when(key.is_null()).then(pl.int_range(pl.len(), dtype=pl.UInt64)).otherwise(key.hash()) % count
    )
    yield from dealt(frame, number)


def _read(columns: Mapping[str, str], until: int | None, sources: Sequence[TableSource | Span]) -> PartResult:
    for frame, name, reading in (found for source in sources for found in event_frames(source, columns)):
        facts = {"source": name, "reading": reading, "has_message_ids": "message_id" in frame}
        yield "read", frame.select(start=pl.min("time"), **{key: pl.lit(fact) for key, fact in facts.items()})
        yield from _rows(rules.until(frame, until))


def _rows(frame: pl.DataFrame) -> PartResult:
    return [("rows", frame), ("ids", rules.id_kinds(frame))]


def _without_repeats(bucket: Bucket) -> PartResult:
    left = LeftOut()
    yield from _rows(rules.without_repeats(joined(bucket), left))
    yield "left", pl.DataFrame(left)


def _summary(bucket: Bucket) -> PartResult:
    left = LeftOut()
    frame, currencies = rules.finished(joined(bucket), left)
    yield "hours", rules.by_hour(frame)
    yield "currencies", pl.Series(currencies, dtype=pl.String).to_frame()
    yield "left", pl.DataFrame(left)


def _left_out(results: list[Result]) -> LeftOut:
    return LeftOut({counts.name: int(counts.sum()) for counts in joined(gathered(results, "left"))})
