"""Sentence vectors from MiniLM, for the few jobs where they beat the static table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from os import cpu_count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from clickworth.runtime import onnx_session
from clickworth.text.downloads import fetch
from clickworth.text.vectors import Vectors, unit

_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_WIDTH, _INNER_WIDTH = 384, 1536
_INNER = [f"/encoder/layer.{layer}/intermediate/intermediate_act_fn/Mul_1_output_0" for layer in (3, 4, 5)]
_MAX_TOKENS = 128


def embed(phrases: Sequence[str]) -> Vectors:
    """A unit vector for each phrase. The first call on a machine downloads the model (23 MB)."""
    return unit(views(phrases)[0].astype(np.float32))


def views(phrases: Sequence[str], *, batch: int = 1) -> list[NDArray[np.float16]]:
    """For each phrase: its tokens' mean vector, their spread, and the last layers' mean activations.

    The last two keep details of the wording that the sentence vector was trained to ignore. A larger `batch`
    takes half the time, but the 8-bit model scales by the whole batch, so neighbours shift a vector.
    """
    tokenizer, session = _load()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(phrases))]
    order = sorted(range(len(tokens)), key=lambda row: (len(tokens[row]), tokens[row]))
    alike = (list(rows) for _, rows in groupby(order, key=lambda row: len(tokens[row])))
    batches = [rows[start : start + batch] for rows in alike for start in range(0, len(rows), batch)]
    found = np.empty((len(tokens), 2 * _WIDTH + _INNER_WIDTH), np.float16)

    def fill(rows: list[int]) -> None:
        found[rows] = _run(session, np.array([tokens[row] for row in rows], np.int64))

    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(fill, batches))
    return np.split(found, [_WIDTH, 2 * _WIDTH], axis=1)


def _run(session: Any, ids: NDArray[np.int64]) -> Vectors:
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    last, *inner = session.run(None, inputs)
    within = sum(layer[:, 1:-1].sum(axis=1) for layer in inner)  # without the end marks
    return np.hstack([last.mean(axis=1), last.std(axis=1), within / max(ids.shape[1] - 2, 1)])


@cache
def _load() -> tuple[Tokenizer, Any]:
    tokenizer = Tokenizer.from_file(str(fetch(_REPOSITORY, _REVISION, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    model = fetch(_REPOSITORY, _REVISION, "onnx/model_quantized.onnx").read_bytes()
    model += b"".join(map(_extra_output, _INNER))
    return tokenizer, onnx_session(model)


def _extra_output(name: str) -> bytes:
    """The protobuf message {graph: {output: {name}}}. Appended to a model, it merges into it."""
    message = name.encode()
    for field in (1, 12, 7):
        message = bytes([field << 3 | 2, len(message)]) + message
    return message
