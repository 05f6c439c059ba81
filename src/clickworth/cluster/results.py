"""What a part of a job makes: frames under names. On disk, a part is a folder of Arrow files."""

import json
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from clickworth.errors import ClickworthError, Message
from clickworth.workers import Note

_CONTENTS = "contents.json"


class Stopped(ClickworthError):
    """The job ended through no fault of its input, so it can be resumed."""


@dataclass(frozen=True)
class Piece:
    """A frame, or the file that holds it. Passing it to another part moves no rows through the client."""

    rows: int
    source: pl.DataFrame | Path

    def load(self) -> pl.DataFrame:
        return pl.read_ipc(self.source.read_bytes()) if isinstance(self.source, Path) else self.source

    def scan(self) -> pl.LazyFrame:
        return pl.scan_ipc(self.source, glob=False) if isinstance(self.source, Path) else self.source.lazy()


PartResult: TypeAlias = Iterable[tuple[str, pl.DataFrame]]
"""What the function of a part yields."""
Result: TypeAlias = defaultdict[str, list[Piece]]
"""Under each name, the frames in the order in which they were made."""


def gathered(results: Iterable[Result], name: str) -> list[Piece]:
    """Give the pieces that all the parts made under one name."""
    return [piece for result in results for piece in result[name]]


def joined(pieces: Iterable[Piece]) -> pl.DataFrame:
    """Load the pieces as one frame."""
    return pl.concat((piece.load() for piece in pieces), how="diagonal", rechunk=False)


def partitioned(frame: pl.DataFrame, buckets: pl.Expr | pl.Series) -> PartResult:
    """Split the rows by bucket, keeping their order. Each share is named by its bucket's number."""
    shares = frame.with_columns(_bucket=buckets).partition_by("_bucket", include_key=False, as_dict=True)
    return ((str(number), rows) for (number,), rows in shares.items())


def held(frames: PartResult) -> Result:
    """Keep a part's frames in memory."""
    result: Result = defaultdict(list)
    for name, frame in frames:
        result[name].append(Piece(frame.height, frame))
    return result


def save(frames: PartResult, notes: list[Note], folder: Path) -> None:
    """Write a part so that it appears whole or not at all. Of two attempts, the first to finish stays."""
    partial = Path(tempfile.mkdtemp(".partial", dir=folder.parent))
    try:
        contents: list[tuple[str, int]] = []
        for name, frame in frames:
            _write(partial / f"{len(contents)}.arrow", frame.write_ipc(None, compression="lz4").getbuffer())
            contents.append((name, frame.height))
        _write(partial / _CONTENTS, json.dumps([contents, notes], default=_as_json).encode())
        try:
            partial.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def load(folder: Path) -> tuple[Result, list[Note]]:
    """Open a saved part, without reading its frames."""
    contents, notes = json.loads((folder / _CONTENTS).read_bytes(), object_hook=_from_json)
    result: Result = defaultdict(list)
    for number, (name, rows) in enumerate(contents):
        result[name].append(Piece(rows, folder / f"{number}.arrow"))
    return result, notes


def _write(path: Path, content: bytes | memoryview) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _as_json(value: object) -> object:
    return vars(value) if isinstance(value, Message) else str(value)


def _from_json(value: dict[str, Any]) -> object:
    return Message(value["template"], **value["facts"]) if value.keys() == {"template", "facts"} else value
