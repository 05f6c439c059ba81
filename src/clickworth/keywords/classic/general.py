"""The word vectors that the classic methods use when the user gives none."""

from functools import cache
from pathlib import Path

import numpy as np

from clickworth.storage import load_model
from clickworth.text.wordvectors import BuiltInVectors, VectorTable, WordVectors

FOLDER = Path(__file__).parent / "weights"
KIND, VERSION = "word-vectors", 1


@cache
def general_vectors(language: str) -> WordVectors:
    """Whole words for English. The static table's pieces would make "rector" the neighbour of "tractor"."""
    if language != "en":
        return BuiltInVectors()
    arrays = load_model(FOLDER, KIND, VERSION).arrays
    words = arrays["words"].tobytes().decode().split()
    return VectorTable({word: row for row, word in enumerate(words)}, arrays["vectors"].astype(np.float16))
