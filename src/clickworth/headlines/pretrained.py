"""Matrices too large to ship: fetched from a pretrained model, with our small change added."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from clickworth.errors import ClickworthError, Message
from clickworth.runtime import one_blas_thread
from clickworth.text.downloads import fetch

_THREADS = 4
PREFIX = "borrowed."
"""How saved models name the arrays that describe these matrices."""
PLAN = f"{PREFIX}plan"
"""JSON: the `repository`, its `revision`, and the tensors that each of the `matrices` stacks."""


def pretrained_matrices(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[np.int8]]:
    """Fetch each matrix, in whole numbers, as `export` would have stored it."""
    if PLAN not in arrays:
        return {}
    plan = json.loads(arrays[PLAN].tobytes())
    try:
        path = fetch(plan["repository"], plan["revision"], "model.safetensors")
    except ClickworthError as error:
        remedy = "{error} Or do without it: set {@model} or {@method} to small."
        raise ClickworthError(Message(remedy, error=error)) from error
    with safe_open(path, "numpy") as pretrained, one_blas_thread(), ThreadPoolExecutor(_THREADS) as pool:

        def matrix(name: str) -> NDArray[np.int8]:
            rows = np.vstack([pretrained.get_tensor(tensor) for tensor in plan["matrices"][name]])
            return _changed(rows, arrays, PREFIX + name)

        return dict(zip(plan["matrices"], pool.map(matrix, plan["matrices"]), strict=True))


def _changed(rows: NDArray[np.float32], arrays: Mapping[str, NDArray[Any]], key: str) -> NDArray[np.int8]:
    if f"{key}.left" in arrays:
        rows += arrays[f"{key}.left"] * arrays[f"{key}.sizes"] @ arrays[f"{key}.right"].astype(np.float32)
    rows /= arrays[f"{key}.steps"][:, None]
    if is_layer := f"{key}.shift" in arrays:
        rows *= arrays[f"{key}.shift"]
    whole = np.rint(rows, out=rows).astype(np.int8)
    return np.ascontiguousarray(whole.T) if is_layer else whole
