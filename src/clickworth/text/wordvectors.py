"""Vectors for single words: the built-in table, or a user's word2vec or GloVe file."""

import gzip
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Protocol

import numpy as np
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.storage import write_atomically
from clickworth.text.vectors import DIMENSIONS, Vectors, embed, pieces

MAX_DIMENSIONS = 10_000
MAX_VALUES = 4_000_000_000
"""Words times dimensions. The Google News file has 900 million."""
_LONGEST_WORD = 10_000
_CHUNK = 1 << 22

Row = tuple[bytes, NDArray[np.float32]]


class WordVectors(Hashable, Protocol):
    """A source of one vector for each word."""

    @property
    def dimensions(self) -> int: ...

    def knows(self, word: str) -> bool:
        """Whether the word has a row of its own."""

    def lookup(self, words: Sequence[str]) -> Vectors:
        """A row for each word; zeros where there is no vector for it."""

    def vocabulary(self, limit: int) -> list[str]:
        """The first `limit` whole words, which in a usual file are the commonest."""


@dataclass(frozen=True)
class BuiltInVectors:
    """The static table. It has no unknown words: a word without a row is the mean of its pieces."""

    dimensions: int = DIMENSIONS

    def knows(self, word: str) -> bool:
        return bool(pieces([word])[1][0] == 1)

    def lookup(self, words: Sequence[str]) -> Vectors:
        return embed(words, self.dimensions)

    def vocabulary(self, limit: int) -> list[str]:
        return []


@dataclass(frozen=True, eq=False)
class VectorTable:
    """Vectors from a file or from training, at half precision: Google News takes 1.8 GB."""

    rows: dict[str, int]
    matrix: NDArray[np.float16]

    @property
    def dimensions(self) -> int:
        return int(self.matrix.shape[1])

    def knows(self, word: str) -> bool:
        return self._row(word) >= 0

    def lookup(self, words: Sequence[str]) -> Vectors:
        rows = np.fromiter(map(self._row, words), np.int64, len(words))
        found = self.matrix[rows].astype(np.float32)
        found[rows < 0] = 0
        return found

    def vocabulary(self, limit: int) -> list[str]:
        return list(islice(self.rows, limit))

    def save(self, path: str | Path) -> None:
        """In word2vec's text format if the name ends in .txt or .vec, else in its binary format."""
        path = Path(path)
        as_text = Path(path.name.lower().removesuffix(".gz")).suffix in (".txt", ".vec")
        lines = [f"{len(self.rows)} {self.dimensions}".encode()]
        for word, row in self.rows.items():
            vector = self.matrix[row].astype("<f4")
            values = " ".join(f"{value:.5g}" for value in vector).encode() if as_text else vector.tobytes()
            lines.append(word.encode() + b" " + values)
        content = b"\n".join(lines) + b"\n"
        write_atomically(path, gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content)

    def _row(self, word: str) -> int:
        # Cased files hold brands and places only with capitals, and our words are in lower case.
        spellings = (word, word.lower(), word.title(), word.upper())
        return next((self.rows[spelling] for spelling in spellings if spelling in self.rows), -1)


def load_vectors(path: str | Path | None = None) -> WordVectors:
    """Read word2vec's binary or text format or a GloVe file, gzipped or not. Without a path: built in."""
    if path is None:
        return BuiltInVectors()
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return _read(file)  # type: ignore[arg-type]
    except (ValueError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ClickworthError(f"{path} is not a whole word2vec or GloVe file: {error}.") from error
    except OSError as error:
        raise ClickworthError(f"Cannot read {path}: {error.strerror}.") from error


def _read(file: IO[bytes]) -> VectorTable:
    first = file.readline(_CHUNK).removeprefix(b"\xef\xbb\xbf")
    cells, lines = first.split(), iter(lambda: file.readline(_CHUNK), b"")
    if len(cells) != 2 or not all(cell.isdigit() for cell in cells):
        return _table(_text_rows(chain([first], lines), len(cells) - 1, 1), len(cells) - 1)
    count, dimensions = map(int, cells)
    if count * dimensions > MAX_VALUES:
        raise ValueError(f"it announces more than the limit of {MAX_VALUES:,} values")
    second = file.readline(_CHUNK)
    if _is_text(second, dimensions):
        return _table(_text_rows(chain([second], lines), dimensions, 2), dimensions, count)
    return _table(_binary_rows(second, file, dimensions), dimensions, count)


def _is_text(line: bytes, dimensions: int) -> bool:
    try:
        return len([float(cell) for cell in line.split()[1:]]) == dimensions
    except ValueError:
        return False


def _text_rows(lines: Iterable[bytes], dimensions: int, first_number: int) -> Iterator[Row]:
    for number, line in enumerate(lines, first_number):
        if not line.strip():
            continue
        word, *cells = line.rsplit(None, dimensions)  # a few of GloVe's words hold spaces
        try:
            yield word, np.array(cells, np.float32).reshape(dimensions)
        except ValueError:
            raise ValueError(f"line {number} is not a word and {dimensions} numbers") from None


def _binary_rows(start: bytes, file: IO[bytes], dimensions: int) -> Iterator[Row]:
    width, rest = 4 * dimensions, b""
    for chunk in chain([start], iter(lambda: file.read(_CHUNK), b"")):
        buffer, at = rest + chunk, 0
        while 0 <= (gap := buffer.find(b" ", at)) < len(buffer) - width:
            yield buffer[at:gap].lstrip(b"\r\n"), np.frombuffer(buffer, "<f4", dimensions, gap + 1)
            at = gap + 1 + width
        rest = buffer[at:]
        if len(rest) > width + _LONGEST_WORD:
            raise ValueError("it holds something other than words and vectors")


def _table(entries: Iterable[Row], dimensions: int, announced: int | None = None) -> VectorTable:
    if not 0 < dimensions <= MAX_DIMENSIONS:
        raise ValueError(f"its vectors must have 1 to {MAX_DIMENSIONS:,} numbers")
    rows: dict[str, int] = {}
    values, count = bytearray(), 0
    with np.errstate(over="ignore"):
        for word, vector in entries:
            rows.setdefault(word.decode(errors="replace"), count)
            values += vector.astype(np.float16).data
            count += 1
            if count * dimensions > MAX_VALUES:
                raise ValueError(f"it holds more than the limit of {MAX_VALUES:,} values")
    if not count or announced not in (None, count):
        raise ValueError(f"it holds {count:,} words" + (f" and announces {announced:,}" if announced else ""))
    matrix = np.frombuffer(values, np.float16).reshape(count, dimensions)
    # Infinities and NaN of either sign, by their bits: arithmetic at half precision is slow.
    if matrix.view(np.int16).max() >= 0x7C00 or matrix.view(np.uint16).max() >= 0xFC00:
        raise ValueError("some of its values are missing or above 65,504")
    return VectorTable(rows, matrix)
