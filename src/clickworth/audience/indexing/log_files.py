"""The tables and arrays in the folder of an index's log, read and written a stretch at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clickworth.audience.visits import Graph, Visits
from clickworth.tables.parquet import join_files, scan

_VISIT_ARRAYS = ("user", "page", "time")
_ROWS_AT_A_TIME = 250_000


def open_graph(log: Path) -> Graph:
    """Map the graph's arrays into memory."""
    paths = (path for path in log.glob("*.npy") if path.stem not in _VISIT_ARRAYS)
    return Graph({path.stem: np.load(path, mmap_mode="r", allow_pickle=False) for path in paths})


def read_frame(log: Path, name: str) -> pl.DataFrame:
    """Read one of the log's tables whole."""
    return pl.read_parquet((log / f"{name}.parquet").read_bytes())


def open_visits(log: Path) -> Visits:
    """Map the visits' arrays into memory."""
    return Visits(
        *(np.load(log / f"{name}.npy", mmap_mode="r", allow_pickle=False) for name in _VISIT_ARRAYS)
    )


def read_rows(log: Path, name: str, rows: range) -> pl.DataFrame:
    """Read some rows of one of the log's tables."""
    return scan(log / f"{name}.parquet").slice(rows.start, len(rows)).collect()


def slices(log: Path, name: str) -> Iterator[pl.DataFrame]:
    """Read one of the log's tables in one or more parts."""
    height = scan(log / f"{name}.parquet").select(pl.len()).collect().item()
    for start in range(0, max(height, 1), _ROWS_AT_A_TIME):
        yield read_rows(log, name, range(start, start + _ROWS_AT_A_TIME))


def write_array(log: Path, name: str, array: NDArray[Any]) -> None:
    """Write a whole array as a .npy file."""
    with array_writer(log, name, array.dtype.type, len(array)) as add:
        add(array)


@contextmanager
def array_writer(
    log: Path, name: str, kind: type[np.generic], size: int
) -> Iterator[Callable[[NDArray[Any]], object]]:
    """A .npy file of known size, written a stretch at a time."""
    with (log / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": np.dtype(kind).str, "fortran_order": False, "shape": (size,)}
        )
        yield lambda array: file.write(np.ascontiguousarray(array, kind).data)


def write_frames(log: Path, name: str, frames: Iterable[pl.DataFrame]) -> None:
    """Write frames as one Parquet table, holding only one in memory at a time."""
    target, parts = log / f"{name}.parquet", list[Path]()
    try:
        for frame in frames:
            parts.append(log / f"{name}-{len(parts)}")
            frame.write_parquet(parts[-1], compression="lz4")
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error)) from error
    if len(parts) == 1:
        parts.pop().rename(target)
    else:
        join_files(parts, target, "lz4")
    for part in parts:
        part.unlink()
