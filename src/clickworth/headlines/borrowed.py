"""Matrices too large to ship: fetched from a pretrained model, with our small change added."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from clickworth.errors import ClickworthError
from clickworth.text.downloads import fetch

PREFIX = "borrowed."
PLAN = f"{PREFIX}plan"
"""JSON: the `repository`, its `revision`, and the tensors that each of the `matrices` stacks."""


def borrowed_matrices(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[np.int8]]:
    """Each matrix in whole numbers, as `export` would have stored it."""
    if PLAN not in arrays:
        return {}
    plan, matrices = json.loads(arrays[PLAN].tobytes()), {}
    try:
        path = fetch(plan["repository"], plan["revision"], "model.safetensors")
    except ClickworthError as error:
        raise ClickworthError(f"{error} Or do without: use --model small, or --method small.") from error
    with safe_open(path, "numpy") as pretrained:
        for name, tensors in plan["matrices"].items():
            rows, key = np.vstack([pretrained.get_tensor(tensor) for tensor in tensors]), PREFIX + name
            if f"{key}.left" in arrays:
                rows += (
                    arrays[f"{key}.left"] * arrays[f"{key}.sizes"] @ arrays[f"{key}.right"].astype(np.float32)
                )
            rows /= arrays[f"{key}.steps"][:, None]
            if is_layer := f"{key}.shift" in arrays:
                rows *= arrays[f"{key}.shift"]
            whole = np.rint(rows, out=rows).astype(np.int8)
            matrices[name] = np.ascontiguousarray(whole.T) if is_layer else whole
    return matrices
