"""The transformer that reads headlines, on onnxruntime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

# Small enough for a batch's activations to stay in the processor's cache.
_BATCH_TOKENS = 512
_MOST_THREADS = 8


class Encoder:
    def __init__(self, graph: bytes, vocabulary: str) -> None:
        self.graph, self.vocabulary = graph, vocabulary
        self._tokenizer = Tokenizer.from_str(vocabulary)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole batches run side by side instead
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # already fused
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.shape: tuple[int, int] = tuple(self._session.get_outputs()[0].shape[1:])

    def encode(self, headlines: Sequence[str]) -> NDArray[np.float32]:
        """For each headline and each block, the mean of its tokens, whatever else is in the batch."""
        ids = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(headlines))]
        means = np.empty((len(ids), *self.shape), np.float32)

        def run(batch: list[int]) -> None:
            means[batch] = self._session.run(None, {"ids": np.array([ids[row] for row in batch], np.int64)})[
                0
            ]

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
