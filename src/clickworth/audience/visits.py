"""Who visited what, with users and pages as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from clickworth.audience.search import Numbers, Weights

NO_TIME = -1
_FADE_PER_VISIT = 0.4
_FADES_PER_LOG = 6
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Visits:
    """Distinct rows, ordered by user, then by time from the latest, then by page."""

    user: Numbers
    page: Numbers
    time: NDArray[np.int64]
    """Microseconds since 1970, or NO_TIME."""

    @classmethod
    def none(cls) -> "Visits":
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Visits"]) -> "Visits":
        columns = zip(*((part.user, part.page, part.time) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.user)

    def where(self, kept: NDArray[Any]) -> "Visits":
        return Visits(self.user[kept], self.page[kept], self.time[kept])

    def without(self, pages: Numbers) -> "Visits":
        return self.where(~np.isin(self.page, pages, kind="table"))

    def before(self, time: int) -> "Visits":
        """Keep the visits known to be earlier than `time`."""
        return self.where((self.time < time) & (self.time != NO_TIME))

    def in_order(self) -> "Visits":
        """Sort the rows and drop repeats."""
        visits = self.where(_order(self))
        return visits.where(_changes(visits.user, visits.time, visits.page))


def _order(visits: Visits) -> NDArray[np.intp]:
    """One sort by user and time. The slower sort by three keys is left for the visits that tie."""
    times = visits.time.max(initial=0) - visits.time
    free_bits = 63 - int(visits.user.max(initial=0)).bit_length()
    times >>= max(int(times.max(initial=0)).bit_length() - free_bits, 0)
    times |= visits.user.astype(np.int64) << free_bits
    order = np.argsort(times)
    is_new = _changes(times[order])
    tied = np.flatnonzero(~(is_new & np.append(is_new[1:], True)[: len(is_new)]))
    rows = order[tied]
    order[tied] = rows[np.lexsort((visits.page[rows], -visits.time[rows], visits.user[rows]))]
    return order


def _changes(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before."""
    changes = np.ones(len(columns[0]), bool)
    changes[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return changes


class Graph:
    """The visits as links between users and pages, arranged to be followed either way.

    A link's value says how late in the user's history the visit came: 1 for their last.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.users, self.pages = len(arrays["by_user_starts"]) - 1, len(arrays["by_page_starts"]) - 1
        self.by_user = self._links("by_user", (self.users, self.pages))
        self.by_page = self._links("by_page", (self.pages, self.users))

    def _links(self, name: str, shape: tuple[int, int]) -> "csr_array[np.float32]":
        values, links, starts = (self.arrays[f"{name}_{part}"] for part in ("values", "links", "starts"))
        return csr_array((values, links, starts), shape=shape)

    @classmethod
    def of(cls, visits: Visits, users: int, pages: int) -> "Graph":
        """Build the graph of these visits, for this many users and pages."""
        by_user, end = links_by_user(visits, users, pages), visits.time.max(initial=NO_TIME)
        arrays = user_counts(visits, users, (visits.time.min(initial=end, where=visits.time != NO_TIME), end))
        for name, links in (("by_user", by_user), ("by_page", by_user.T.tocsr())):
            parts = {"values": links.data, "links": links.indices, "starts": links.indptr}
            arrays |= {f"{name}_{part}": array for part, array in parts.items()}
        return cls(arrays)

    @cached_property
    def activity(self) -> Weights:
        """How many pages each user visited."""
        return np.diff(self.by_user.indptr).astype(np.float32)

    @cached_property
    def popularity(self) -> Weights:
        """How many users visited each page."""
        return np.diff(self.by_page.indptr).astype(np.float32)

    @cached_property
    def present(self) -> NDArray[np.intp]:
        """The users who have a visit."""
        return np.flatnonzero(self.activity)

    @cached_property
    def has_times(self) -> bool:
        return bool(self.arrays["recent_counts"].any())


def links_by_user(visits: Visits, users: int, pages: int) -> "csr_array[np.float32]":
    """Give the users-by-pages matrix, with each visit weighted by how late in its user's history it came."""
    return csr_array((_lateness(visits), (visits.user, visits.page)), shape=(users, pages))


def user_counts(visits: Visits, users: int, period: Sequence[int]) -> dict[str, NDArray[Any]]:
    """Count each user's visits, plainly and weighted by recency within the log's `period`."""
    return {
        "visit_counts": np.bincount(visits.user, minlength=users).astype(np.float32),
        "recent_counts": np.bincount(visits.user, _recency(visits.time, *period), users).astype(np.float32),
    }


def _lateness(visits: Visits) -> Weights:
    """Weigh each visit: 1 for a user's last, fading with each later one."""
    rows = np.arange(len(visits), dtype=np.int32)
    later = np.maximum.accumulate(rows * _changes(visits.user, visits.time))
    later -= np.maximum.accumulate(rows * _changes(visits.user))
    # The floor keeps every link a normal float: products with smaller ones are many times slower.
    fades = np.maximum(_FADE_PER_VISIT ** np.arange(later.max(initial=0) + 1), 1e-6).astype(np.float32)
    return fades[later]


def _recency(times: NDArray[np.int64], start: int, end: int) -> Weights:
    """Weigh each time: 1 at the log's end, nearly 0 at its start, and 0 without a time."""
    is_timed, span = times != NO_TIME, max(end - start, 1)
    fades = (times - end).astype(np.float32) * np.float32(_FADES_PER_LOG / span)
    return np.asarray(np.exp(fades) * is_timed, np.float32)


def linked(links: "csr_array[np.float32]") -> "csr_array[np.float32]":
    """The same links, each with the value 1."""
    return csr_array((np.ones(links.nnz, np.float32), links.indices, links.indptr), shape=links.shape)
