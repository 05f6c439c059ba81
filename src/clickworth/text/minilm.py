"""Sentence vectors from MiniLM, for the few jobs where they beat the static table."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from clickworth.text.downloads import fetch
from clickworth.text.vectors import Vectors, unit

DIMENSIONS = 384
_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_MAX_TOKENS = 128
_BATCH = 64


@cache
def _load() -> tuple[Tokenizer, Any]:
    import onnxruntime

    tokenizer = Tokenizer.from_file(str(fetch(_REPOSITORY, _REVISION, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Full precision: the 8-bit model gives a phrase another vector in another batch.
    weights = fetch(_REPOSITORY, _REVISION, "onnx/model.onnx")
    return tokenizer, onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def embed(phrases: Sequence[str]) -> Vectors:
    """A unit vector for each phrase. The first call on a machine downloads the model (90 MB)."""
    tokenizer, session = _load()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(phrases))]
    lengths = np.fromiter(map(len, tokens), np.intp, len(tokens))
    vectors = np.zeros((len(tokens), DIMENSIONS), np.float32)
    for length in np.unique(lengths):  # phrases of one length need no padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(_BATCH, len(rows), _BATCH)):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
    return unit(vectors)
