"""What the linear model sees of a headline. Any change here needs a new format of saved model."""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

BUCKETS = 2**20
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
_SHAPES = [(re.compile(p), s) for p, s in ((r"[^\W\dA-Z_]+", "a"), (r"[A-Z]{2,}", "AA"), (r"\d+", "0"))]
_STYLE = [
    re.compile(pattern)
    for pattern in (
        *(r"\w", r"\S+", r"\w{8,}", r"[A-Z]", r"\b[A-Z]{2,}\b", r"\b[A-Z][a-z]", r"\d+", r"[.!?] +\w"),
        *(r"\?", r"!", r":", r",", r'"', r"\.\.\.", r"#\w", r"@\w", r"[^\x00-\x7f]"),
    )
]
STYLE_COUNTS = len(_STYLE) + 1


def gram_counts(headlines: Sequence[str]) -> csr_array:
    """Hashed runs of words, of letters, and of word shapes such as "Aa 0 !": `BUCKETS` columns each."""
    lower = [headline.lower() for headline in headlines]
    shapes = list(headlines)
    for pattern, shape in _SHAPES:
        shapes = [pattern.sub(shape, text) for text in shapes]
    kinds = [
        _grams([_token_codes(text) for text in lower], (1, 2)),
        _grams([np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32) for text in lower], (3, 4, 5)),
        _grams([_token_codes(text) for text in shapes], (1, 2, 3)),
    ]
    return csr_array(hstack(kinds, format="csr"))


def style(headlines: Sequence[str]) -> NDArray[np.float32]:
    """The logarithm of one more than each count: first of characters, then of the patterns."""
    counts = [[len(text), *(len(pattern.findall(text)) for pattern in _STYLE)] for text in headlines]
    return np.log1p(np.array(counts, np.float32).reshape(len(headlines), STYLE_COUNTS))


def _token_codes(text: str) -> NDArray[np.uint32]:
    return np.array([1, *(crc32(token.encode()) for token in _TOKEN.findall(text)), 2], np.uint32)


def _grams(sequences: Sequence[NDArray[np.uint32]], sizes: Sequence[int]) -> csr_array:
    owners = np.repeat(np.arange(len(sequences)), [len(sequence) for sequence in sequences])
    codes = np.concatenate(sequences).astype(np.uint64)
    hashes, cells = np.zeros_like(codes), []
    for size in range(1, max(sizes) + 1):
        ends = owners[size - 1 :]
        hashes = (hashes[: len(ends)] + codes[size - 1 :] + np.uint64(size)) * _MULTIPLIER
        if size in sizes:
            buckets = (hashes >> np.uint64(44)).astype(np.int64)
            cells.append((ends * BUCKETS + buckets)[ends == owners[: len(ends)]])
    found, counts = np.unique(np.concatenate(cells), return_counts=True)
    return csr_array((counts.astype(np.float32), np.divmod(found, BUCKETS)), shape=(len(sequences), BUCKETS))
