"""The transformer that reads headlines, on onnxruntime."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from clickworth.headlines.pretrained import PREFIX, pretrained_matrices
from clickworth.runtime import onnx_options, onnx_runtime, onnx_session

# Small enough for a batch's activations to stay in the processor's cache.
_BATCH_TOKENS = 512
_MOST_THREADS = 8


class Encoder:
    """`arrays` holds the `graph` and the `vocabulary` as bytes, and how to fetch any large matrices."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = {
            n: a for n, a in arrays.items() if n in ("graph", "vocabulary") or n.startswith(PREFIX)
        }

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self.arrays["vocabulary"].tobytes())

    @cached_property
    def _session(self) -> Any:
        onnxruntime, options = onnx_runtime(), onnx_options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # already fused
        if matrices := pretrained_matrices(self.arrays):
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(matrix) for matrix in matrices.values()]
            options.add_external_initializers(list(matrices), values)
            self._lent = values  # the runtime may go on reading from them
        return onnx_session(self.arrays["graph"].tobytes(), options)

    @property
    def shape(self) -> tuple[int, int]:
        """Blocks, and the width of each."""
        _, blocks, width = self._session.get_outputs()[0].shape
        return blocks, width

    def encode(self, headlines: Sequence[str]) -> NDArray[np.float32]:
        """For each headline and each block, the mean of its tokens, whatever else is in the batch."""
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(headlines))]
        means = np.empty((len(ids), *self.shape), np.float32)

        def run(batch: list[int]) -> None:
            [means[batch]] = self._session.run(None, {"ids": np.array([ids[row] for row in batch], np.int64)})

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            list(pool.map(run, _batches_of_one_length(ids)))
        return means


def _batches_of_one_length(ids: Sequence[Sequence[int]]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, tokens in enumerate(ids):
        rows[len(tokens)].append(row)
    batches = []
    for length, alike in rows.items():
        size = max(_BATCH_TOKENS // length, 1)
        batches += [alike[start : start + size] for start in range(0, len(alike), size)]
    return batches
