"""Static vectors for bulk work: a phrase is the mean of its pieces' rows in WordLlama's table."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]
DIMENSIONS = 256
_BATCH = 8192


def _installed(name: str) -> str:
    # Only the data files are used: importing wordllama is slow, and its loader goes online.
    return str(distribution("wordllama").locate_file(f"wordllama/{name}"))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(_installed("tokenizers/l2_supercat_tokenizer_config.json"))


@cache
def piece_table() -> NDArray[np.float16]:
    """A row for each of the 32,000 pieces. Any leading run of columns is a vector in its own right."""
    return load_file(_installed("weights/l2_supercat_256.safetensors"))["embedding.weight"]


def pieces(phrases: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """All phrases' piece ids end to end, and how many each phrase has."""
    encodings = _tokenizer().encode_batch_fast(list(phrases), add_special_tokens=False)
    ids = [encoding.ids for encoding in encodings]
    return np.fromiter(chain.from_iterable(ids), np.int32), np.fromiter(map(len, ids), np.int64, len(ids))


def sum_rows(table: NDArray[np.generic], ids: NDArray[np.integer], counts: NDArray[np.int64]) -> Vectors:
    """For each run of `counts` ids, the sum of those rows of `table`. An empty run gives zeros."""
    sums = np.zeros((len(counts), table.shape[1]), np.float32)
    starts = np.cumsum(counts) - counts
    for count in np.flatnonzero(np.bincount(counts)):
        runs = np.flatnonzero(counts == count)
        for first in range(0, len(runs), _BATCH):
            batch = runs[first : first + _BATCH]
            sums[batch] = table[ids[starts[batch, None] + np.arange(count)]].sum(axis=1, dtype=np.float32)
    return sums


def unit(vectors: Vectors) -> Vectors:
    """Scale each vector to length one. Zeros stay zeros."""
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, np.maximum(lengths, 1e-9), dtype=np.float32)


def embed(phrases: Sequence[str], dimensions: int = DIMENSIONS) -> Vectors:
    """A unit vector for each phrase. The table tells upper case from lower."""
    return unit(sum_rows(piece_table()[:, :dimensions], *pieces(phrases)))
