"""Sentence vectors from MiniLM, for the few jobs where they beat the static table."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from os import cpu_count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from clickworth.text.downloads import fetch
from clickworth.text.vectors import Vectors, unit

_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_WIDTH, _INNER_WIDTH = 384, 1536
_INNER = [f"/encoder/layer.{layer}/intermediate/intermediate_act_fn/Mul_1_output_0" for layer in (3, 4, 5)]
_MAX_TOKENS = 128
_PHRASES_PER_TASK = 128


def embed(phrases: Sequence[str]) -> Vectors:
    """A unit vector for each phrase. The first call on a machine downloads the model (23 MB)."""
    return unit(views(phrases)[0].astype(np.float32))


def views(phrases: Sequence[str]) -> list[NDArray[np.float16]]:
    """For each phrase: its tokens' mean vector, their spread, and the last layers' mean activations.

    The last two keep details of the wording that the sentence vector was trained to ignore.
    """
    tokenizer, session = _load()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(phrases))]
    tasks = [tokens[start : start + _PHRASES_PER_TASK] for start in range(0, len(tokens), _PHRASES_PER_TASK)]
    with ThreadPoolExecutor(cpu_count()) as pool:
        rows = np.concatenate(list(pool.map(partial(_run, session), tasks or [[]])))
    return np.split(rows, [_WIDTH, 2 * _WIDTH], axis=1)


def _run(session: Any, phrases: list[list[int]]) -> NDArray[np.float16]:
    rows = np.empty((len(phrases), 2 * _WIDTH + _INNER_WIDTH), np.float16)
    # One at a time: the 8-bit model scales by the whole batch, so neighbours would change a phrase's vector.
    for row, tokens in zip(rows, phrases, strict=True):
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (last,), *inner = session.run(None, inputs)
        activations = np.sum(inner, axis=0)[0, 1:-1].sum(axis=0) / max(
            len(tokens) - 2, 1
        )  # without the end marks
        row[:] = np.concatenate([last.mean(axis=0), last.std(axis=0), activations])
    return rows


@cache
def _load() -> tuple[Tokenizer, Any]:
    import onnxruntime

    tokenizer = Tokenizer.from_file(str(fetch(_REPOSITORY, _REVISION, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = fetch(_REPOSITORY, _REVISION, "onnx/model_quantized.onnx").read_bytes()
    model += b"".join(map(_extra_output, _INNER))
    return tokenizer, onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _extra_output(name: str) -> bytes:
    """The protobuf message {graph: {output: {name}}}. Appended to a model, it merges into it."""
    message = name.encode()
    for field in (1, 12, 7):
        message = bytes([field << 3 | 2, len(message)]) + message
    return message
