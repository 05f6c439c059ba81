"""The small neural networks that every stage uses, run with NumPy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Network:
    """Dense layers with ReLU between them. The scaling of the inputs is folded into the first."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def __call__(self, features: Floats) -> Floats:
        return self.finish(features @ self.weights[0] + self.biases[0])

    def finish(self, hidden: Floats) -> Floats:
        """The outputs, given the first layer's sums, which are overwritten."""
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            hidden = np.maximum(hidden, 0, out=hidden) @ weight
            hidden += bias
        return hidden

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        parts = {"weight": self.weights, "bias": self.biases}
        return {f"{name}.{part}{i}": array for part in parts for i, array in enumerate(parts[part])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> Self:
        layers = range(sum(key.startswith(f"{name}.weight") for key in arrays))
        return cls(
            tuple(arrays[f"{name}.weight{i}"] for i in layers),
            tuple(arrays[f"{name}.bias{i}"] for i in layers),
        )


def sigmoid(logits: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32)


def columns(*parts: NDArray[Any]) -> Floats:
    """Vectors and matrices side by side, as one matrix of features."""
    return np.concatenate([p[:, None] if p.ndim == 1 else p for p in parts], axis=1, dtype=np.float32)


def pack_words(words: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")
