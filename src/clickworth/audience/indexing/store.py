"""An index on disk.

`index.json` names the folders that make up the index: shards of text, and one log. A change writes new
folders, replaces `index.json` in one step, and then deletes the folders that it no longer names. So an
interrupted write leaves the last good index, and what was removed is in no file.
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from clickworth.audience.indexing.erased import Erased
from clickworth.audience.indexing.log_files import (
    open_graph,
    open_visits,
    read_frame,
    slices,
)
from clickworth.audience.ranking.ranker import Ranker
from clickworth.audience.search import Numbers, TextSearch
from clickworth.audience.visits import Graph, Visits
from clickworth.cluster.scratch import FOLDERS
from clickworth.errors import ClickworthError, check_version
from clickworth.storage import write_atomically

_FORMAT, _VERSION = "clickworth/audience", 1
_MANIFEST, _LOCK = "index.json", ".clickworth-index.lock"
_PART = re.compile(r"(?:text|log)-[0-9a-f]{16}")
NO_PAGES = pl.DataFrame(schema=dict.fromkeys(("key", "url", "title"), pl.String))
NONE_REMOVED = pl.DataFrame(schema={"kind": pl.String, "digest": pl.Binary})
T = TypeVar("T")


@dataclass(frozen=True)
class Shard:
    """A folder of indexed text, and how much text it holds."""

    name: str
    text_bytes: int


@dataclass
class Manifest:
    """The contents of `index.json`."""

    log: str = ""
    shards: list[Shard] = field(default_factory=list)
    ranker: Ranker = field(default_factory=lambda: Ranker([], []))
    fitted_on: tuple[int, int] = (0, 0)
    """The numbers of pages and visits from which the ranker last learnt."""
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    """For the digests of removed users and sites."""


@dataclass(frozen=True)
class Contents:
    """An index's users, pages and visits. A user's or a page's number is its row."""

    users: pl.Series
    pages: pl.DataFrame
    """`key`, `url` and `title`. A page known only from visits has no `url`, and a removed one no `key`."""
    visits: Visits
    removed: pl.DataFrame
    """`kind` (user or site) and `digest`, of all that must stay out."""

    def indexed(self) -> Numbers:
        """The pages that have text, in the order of their keys."""
        pages = self.pages.with_row_index("page").filter(pl.col("url").is_not_null())
        return pages.select(pl.col("page").sort_by("key")).to_series().to_numpy().astype(np.int32)


@dataclass(frozen=True)
class Snapshot:
    """One state of the index. Its files are open, so a later change does not disturb it."""

    manifest: Manifest
    contents: Contents
    graph: Graph
    search: TextSearch


class Pinned:
    """One state of an index, which each process opens for itself when it first needs it."""

    def __init__(self, folder: Path, manifest: Manifest, opened: Snapshot | None = None) -> None:
        self.folder, self.manifest, self._opened = folder, manifest, opened

    def __reduce__(self) -> tuple[object, ...]:
        return Pinned, (self.folder, self.manifest)

    @cached_property
    def snapshot(self) -> Snapshot:
        """The open index. It is refused if it has changed since it was pinned."""
        snapshot = self._opened or open_snapshot(self.folder)
        if snapshot.manifest.log != self.manifest.log:
            raise ClickworthError(f"{self.folder} was changed during the search. Search again.")
        return snapshot


def open_snapshot(folder: Path) -> Snapshot:
    """Open the index as it is now."""

    def snapshot(log: Path, manifest: Manifest) -> Snapshot:
        users, pages, removed = (read_frame(log, name) for name in ("users", "pages", "removed"))
        contents = Contents(users.to_series(), pages, open_visits(log), removed)
        return Snapshot(manifest, contents, open_graph(log), open_search(folder, manifest))

    return opened(folder, snapshot)


def counts(folder: Path) -> tuple[int, int, int]:
    """Count the pages, visits and users, without reading them into memory."""

    def count(log: Path, _: Manifest) -> tuple[int, int, int]:
        pages = sum(rows["url"].count() for rows in slices(log, "pages"))
        return pages, len(open_visits(log)), open_graph(log).users

    return opened(folder, count)


def erased(folder: Path) -> Erased:
    """Give the users and sites that were removed, without opening the rest of the index."""
    return opened(folder, lambda log, manifest: Erased(manifest.salt, read_frame(log, "removed")))


def opened(folder: Path, read: Callable[[Path, Manifest], T]) -> T:
    """Call `read` on the log and the manifest, and again if the index changes meanwhile."""
    manifest = read_manifest(folder)
    try:
        return read(folder / manifest.log, manifest)
    except (OSError, ValueError, KeyError, EOFError, pl.exceptions.PolarsError) as error:
        if read_manifest(folder) != manifest:  # replaced while it was being read
            return opened(folder, read)
        raise ClickworthError(
            f"{folder} is damaged or cannot be read ({str(error)[:200]}). "
            "Restore it, or index into a new folder."
        ) from error


def open_search(folder: Path, manifest: Manifest) -> TextSearch:
    """Open the shards that the manifest names."""
    return TextSearch([folder / shard.name for shard in manifest.shards])


def manifest_file(folder: Path) -> Path:
    """Give the file that says which parts make up an index."""
    return folder / _MANIFEST


def state_files(folder: Path) -> list[Path]:
    """List the index's files that a change reads."""
    return (
        [manifest_file(folder), *sorted((folder / read_manifest(folder).log).glob("*"))]
        if is_index(folder)
        else []
    )


def is_index(folder: Path) -> bool:
    """Say whether a folder holds an index."""
    return manifest_file(folder).is_file()


def read_manifest(folder: Path) -> Manifest:
    """Read `index.json`, and refuse a folder that is no index or is damaged."""
    try:
        stored = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ClickworthError(
            f"{folder} is not an audience index: it has no readable {_MANIFEST}. "
            "Make one with: clickworth audience index"
        ) from error
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise ClickworthError(f"{folder} is not an audience index: clickworth did not write its {_MANIFEST}.")
    try:
        return _manifest(stored, folder)
    except (KeyError, TypeError, ValueError) as error:
        raise ClickworthError(
            f"{folder / _MANIFEST} is damaged. Restore it, or index into a new folder."
        ) from error


def _manifest(stored: dict[str, Any], folder: Path) -> Manifest:
    check_version(folder, stored["version"], _VERSION)
    shards = [Shard(shard["name"], shard["text_bytes"]) for shard in stored["shards"]]
    if not all(map(_PART.fullmatch, [stored["log"], *(shard.name for shard in shards)])):
        raise ValueError("names a folder that is no part of an index")
    pages, visits = stored["fitted_on"]
    return Manifest(stored["log"], shards, Ranker(**stored["ranker"]), (pages, visits), stored["salt"])


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the folder for one change. Afterwards it has only what its manifest names, or a job to resume."""
    try:
        if is_index(folder):
            read_manifest(folder)
        elif folder.is_file() or (any(folder.glob("*")) and not _is_unfinished(folder)):
            raise ClickworthError(
                f"{folder} exists and is not an audience index. Name a new or empty folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            try:
                yield
            except BaseException:
                if not any(folder.glob(FOLDERS)):
                    _sweep(folder)
                raise
            _sweep(folder)
    except Timeout as error:
        raise ClickworthError(
            f"Another process is changing {folder}. Try again when it has ended."
        ) from error
    except OSError as error:
        raise ClickworthError(f"Cannot write {folder}: {error.strerror or error}.") from error


def _is_unfinished(folder: Path) -> bool:
    """Whether it holds only what an interrupted first write leaves."""
    names = [path.name for path in folder.iterdir()]
    return all(_PART.fullmatch(name) or name.startswith(".clickworth-") for name in names)


def _sweep(folder: Path) -> None:
    """Delete stopped jobs and all folders that the manifest does not name: they may hold erased data."""
    for stopped in folder.glob(FOLDERS):
        shutil.rmtree(stopped)
    manifest = read_manifest(folder) if is_index(folder) else Manifest()
    named = {manifest.log, *(shard.name for shard in manifest.shards)}
    for path in folder.iterdir():
        if _PART.fullmatch(path.name) and path.name not in named:
            shutil.rmtree(path)


def new_part(folder: Path, kind: str) -> Path:
    """Make a new folder in the index, readable by its owner alone as it holds personal data."""
    part = folder / f"{kind}-{secrets.token_hex(8)}"
    part.mkdir(mode=0o700)
    return part


def commit(log: Path, manifest: Manifest) -> None:
    """Flush the new `log` and the shards to disk, then replace the manifest in one step."""
    folder, manifest.log = log.parent, log.name
    for part in (manifest.log, *(shard.name for shard in manifest.shards)):
        for path in (folder / part).glob("*.*"):  # tantivy flushes its own
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    stored = {"format": _FORMAT, "version": _VERSION} | asdict(manifest)
    write_atomically(folder / _MANIFEST, json.dumps(stored, indent=1, allow_nan=False).encode() + b"\n")
