"""What a part of a job makes: frames under names, in one file that appears whole or not at all.

The file holds Arrow frames end to end, then their places and the part's notes as JSON, then its length.
"""

import io
import json
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import polars as pl

from clickworth.cluster.workers import Note
from clickworth.errors import ClickworthError

_LENGTH_BYTES = 8


class Stopped(ClickworthError):
    """The job ended through no fault of its input, so it can be resumed."""


@dataclass(frozen=True)
class Piece:
    """A frame, or where one lies. Passing it to another part moves no rows through the client."""

    rows: int
    source: pl.DataFrame | tuple[Path, int, int]

    def load(self) -> pl.DataFrame:
        if isinstance(self.source, pl.DataFrame):
            return self.source
        path, start, size = self.source
        with path.open("rb") as file:
            file.seek(start)
            return pl.read_ipc(file.read(size))


PartResult: TypeAlias = Iterable[tuple[str, pl.DataFrame]]
Result: TypeAlias = defaultdict[str, list[Piece]]
"""Under each name, the frames in the order in which they were made."""


def gathered(results: Iterable[Result], name: str) -> list[Piece]:
    return [piece for result in results for piece in result[name]]


def joined(pieces: Iterable[Piece]) -> pl.DataFrame:
    return pl.concat((piece.load() for piece in pieces), how="diagonal", rechunk=False)


def dealt(frame: pl.DataFrame, buckets: pl.Expr | pl.Series) -> PartResult:
    """The rows of each bucket, in their order, under its number."""
    shares = frame.with_columns(_bucket=buckets).partition_by("_bucket", include_key=False, as_dict=True)
    return ((str(number), rows) for (number,), rows in shares.items())


def held(made: PartResult) -> Result:
    result: Result = defaultdict(list)
    for name, frame in made:
        result[name].append(Piece(frame.height, frame))
    return result


def save(made: PartResult, notes: list[Note], path: Path) -> None:
    """Two attempts at one part may both finish. The first one's file stays, as others may be reading it."""
    partial = path.with_name(f"{path.stem}-{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            places = []
            for name, frame in made:
                content = io.BytesIO()
                frame.write_ipc(content, compression="lz4")
                places.append((name, frame.height, file.tell(), file.write(content.getbuffer())))
            file.write(file.write(json.dumps([places, notes]).encode()).to_bytes(_LENGTH_BYTES))
            file.flush()
            os.fsync(file.fileno())
        _publish(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _publish(partial: Path, path: Path) -> None:
    try:
        path.hardlink_to(partial)
    except OSError:  # another attempt came first, or the storage has no links
        if not path.exists():
            partial.replace(path)


def load(path: Path) -> tuple[Result, list[Note]]:
    with path.open("rb") as file:
        end = file.seek(-_LENGTH_BYTES, os.SEEK_END)
        length = int.from_bytes(file.read())
        file.seek(end - length)
        places, notes = json.loads(file.read(length))
    result: Result = defaultdict(list)
    for name, rows, start, size in places:
        result[name].append(Piece(rows, (path, start, size)))
    return result, notes
