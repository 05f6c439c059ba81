"""Writing an index's log of visits, however long, with a bounded number of them in memory.

The visits are split into ranges of user ids, and each range is put in order alone. Its links are split into
ranges of pages in the same way. The index's arrays are then these ranges, end to end.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.indexing import log_files
from clickworth.audience.ranking.samples import sampled_users
from clickworth.audience.search import Numbers
from clickworth.audience.visits import NO_TIME, Visits, links_by_user, user_counts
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
)

VISITS_PER_RANGE = 2_000_000
SAMPLE_STEP = 1000
"""One visit in this many tells where the ranges of users should end."""
_NO_VISITS = pl.DataFrame(schema={"user_id": pl.String, "page": pl.Int32, "time": pl.Int64})


@dataclass(frozen=True)
class NewVisits:
    """Visits that are about to be added.

    `visits` has `user_id`, `time`, and `place`, the row of `pages` that holds the page's number.
    """

    visits: Piece
    pages: Piece


@dataclass(frozen=True)
class OldVisits:
    """A log on disk, without the visits of some users and pages."""

    folder: Path
    gone_users: Numbers
    gone_pages: Numbers

    def user_ranges(self, ends: pl.Series) -> list[range]:
        """The users' numbers, cut before each of these ids."""
        cuts, size = np.zeros(len(ends), np.int64), 0
        for users in log_files.slices(self.folder, "users"):
            cuts += users.to_series().search_sorted(ends).to_numpy()
            size += users.height
        return _ranges(cuts.tolist(), size)

    def of_users(self, users: range) -> tuple[pl.Series, Visits]:
        """Give these users' ids and visits, with the first user numbered 0."""
        ids, visits = (
            log_files.read_rows(self.folder, "users", users).to_series(),
            log_files.open_visits(self.folder),
        )
        rows = slice(*visits.user.searchsorted(np.array([users.start, users.stop], np.int32)))
        visits = Visits(visits.user[rows], visits.page[rows], visits.time[rows]).without(self.gone_pages)
        visits = visits.where(~np.isin(visits.user, self.gone_users))
        return ids, replace(visits, user=visits.user - np.int32(users.start))


@dataclass(frozen=True)
class Written:
    """What is known of a log that has just been written."""

    visits: int
    is_visited: NDArray[np.bool_]
    sample: Visits
    """Enough to learn from."""


def write_log(
    job: Job,
    target: Path,
    old: OldVisits | None,
    new: Sequence[NewVisits],
    sample: pl.Series,
    page_counts: NDArray[np.int64],
) -> Written:
    """Merge old and new visits into a log in `target`.

    The `sample` of user ids and the `page_counts`, of old and new visits alike, even out the ranges.
    """
    total = int(page_counts.sum())
    count = bucket_count(total, VISITS_PER_RANGE)
    user_ends = sample.sort().gather(np.arange(1, count) * len(sample) // count).unique(maintain_order=True)
    page_ends = np.searchsorted(page_counts.cumsum(), np.arange(1, count) * total // count).tolist()
    page_ranges = _ranges(page_ends, len(page_counts))
    parts = list(grouped(new, lambda one: one.visits.rows, total / count + 1))
    shares = list(job.map(partial(_partition, user_ends), parts))
    old_users = old.user_ranges(user_ends) if old else [range(0)] * (len(user_ends) + 1)
    user_ranges = [(users, gathered(shares, str(number))) for number, users in enumerate(old_users)]
    by_user = list(job.map(partial(_order_users, old, page_ranges), user_ranges))
    firsts = np.cumsum([0, *(result["users"][0].rows for result in by_user)]).tolist()
    links = [
        (pages, [(first, result[str(number)][0]) for first, result in zip(firsts, by_user, strict=False)])
        for number, pages in enumerate(page_ranges)
    ]
    by_page = list(job.map(_order_pages, links))
    _write_links(target, "by_user", by_user)
    is_visited = _write_links(target, "by_page", by_page) > 0
    log_files.write_frames(target, "users", map(Piece.load, gathered(by_user, "users")))
    return Written(_rows(by_user, "visits"), is_visited, _write_visits(target, by_user, firsts))


def _ranges(ends: list[int], size: int) -> list[range]:
    return [range(start, stop) for start, stop in pairwise([0, *ends, size])]


def _rows(results: Iterable[Result], name: str) -> int:
    return sum(result[name][0].rows for result in results)


def _partition(user_ends: pl.Series, part: Sequence[NewVisits]) -> PartResult:
    frame = pl.concat(
        (visits := one.visits.load()).select(
            "user_id", pl.lit(one.pages.load()["page"].gather(visits["place"])), "time"
        )
        for one in part
    )
    if user_ends.is_empty():
        return [("0", frame)]
    return partitioned(frame, user_ends.search_sorted(frame["user_id"], "right"))


def _order_users(
    old: OldVisits | None, page_ranges: Sequence[range], part: tuple[range, list[Piece]]
) -> PartResult:
    users, visits = _merged(old, *part)
    yield "users", users.to_frame("user_id")
    yield "visits", pl.DataFrame({"user": visits.user, "page": visits.page, "time": visits.time})
    times = pl.Series(visits.time[visits.time != NO_TIME])
    yield "period", pl.select(start=pl.lit(times).min(), end=pl.lit(times).max())
    links = links_by_user(visits, len(users), page_ranges[-1].stop)
    yield from _links(np.diff(links.indptr), links.indices, links.data)
    turned = links.T.tocsr()
    for number, pages in enumerate(page_ranges):
        share = turned[pages.start : pages.stop].tocoo()
        yield str(number), pl.DataFrame({"page": share.row, "user": share.col, "value": share.data})


def _merged(old: OldVisits | None, old_users: range, pieces: list[Piece]) -> tuple[pl.Series, Visits]:
    """The ids that have a visit, in order, and their distinct visits."""
    new = joined(pieces) if pieces else _NO_VISITS
    ids, kept = old.of_users(old_users) if old else (_NO_VISITS["user_id"], Visits.none())
    is_present = np.bincount(kept.user, minlength=len(ids)) > 0
    users = pl.concat([ids.filter(is_present), new["user_id"].unique()]).unique().sort()
    kept = replace(kept, user=places(ids, users)[kept.user])
    added = Visits(places(new["user_id"], users), new["page"].to_numpy(), new["time"].to_numpy())
    return users, Visits.joined([kept, added]).in_order()


def places(names: pl.Series, among: pl.Series) -> Numbers:
    """The row of each name, or -1."""
    rows = among.to_frame("name").with_row_index("place")
    found = names.to_frame("name").join(rows, "name", "left", maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)


def _order_pages(part: tuple[range, list[tuple[int, Piece]]]) -> PartResult:
    pages, shares = part
    links = pl.concat(piece.load().with_columns(pl.col("user") + first) for first, piece in shares)
    links = links.sort("page", maintain_order=True)
    counts = np.bincount(links["page"].to_numpy(), minlength=len(pages))
    return _links(counts, links["user"].to_numpy(), links["value"].to_numpy())


def _links(counts: NDArray[Any], links: NDArray[Any], values: NDArray[Any]) -> PartResult:
    return [
        ("counts", pl.DataFrame({"count": counts})),
        ("links", pl.DataFrame({"links": links, "values": values})),
    ]


def _write_links(target: Path, name: str, results: Sequence[Result]) -> NDArray[Any]:
    """Write one direction of the graph, and give the number of links in each row."""
    total = _rows(results, "links")
    kind = np.int32 if total < 2**31 else np.int64  # SciPy would copy them if starts and links differed
    with (
        log_files.array_writer(target, f"{name}_links", kind, total) as add_links,
        log_files.array_writer(target, f"{name}_values", np.float32, total) as add_values,
    ):
        for result in results:
            links = result["links"][0].load()
            add_links(links["links"].to_numpy())
            add_values(links["values"].to_numpy())
    counts = np.concatenate([result["counts"][0].load()["count"].to_numpy() for result in results])
    log_files.write_array(target, f"{name}_starts", np.append(0, counts.cumsum()).astype(kind))
    return counts


def _write_visits(target: Path, results: Sequence[Result], firsts: list[int]) -> Visits:
    """Write the visits and each user's counts, and give the visits of a sample of the users."""
    total, periods = _rows(results, "visits"), joined(result["period"][0] for result in results)
    period = periods.select(pl.min("start"), pl.max("end")).fill_null(NO_TIME).row(0)
    is_sampled, sample, counts = sampled_users(firsts[-1], total), [], defaultdict(list)
    with (
        log_files.array_writer(target, "user", np.int32, total) as add_users,
        log_files.array_writer(target, "page", np.int32, total) as add_pages,
        log_files.array_writer(target, "time", np.int64, total) as add_times,
    ):
        for result, (first, end) in zip(results, pairwise(firsts), strict=True):
            visits = Visits(*(column.to_numpy() for column in result["visits"][0].load()))
            for name, values in user_counts(visits, end - first, period).items():
                counts[name].append(values)
            visits = replace(visits, user=visits.user + np.int32(first))
            add_users(visits.user)
            add_pages(visits.page)
            add_times(visits.time)
            sample.append(visits.where(is_sampled[visits.user]))
    for name, parts in counts.items():
        log_files.write_array(target, name, np.concatenate(parts))
    return Visits.joined(sample)
