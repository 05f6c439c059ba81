"""A page's words as unit vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.candidates import Reading
from clickworth.text.vectors import Vectors, unit
from clickworth.text.wordvectors import WordVectors

LANDMARKS = 1000
"""Words are compared with at most this many of the page's commonest, which keeps the time linear."""


@dataclass(frozen=True)
class Space:
    """The lemmas that have a vector, the commonest first."""

    lemmas: list[str]
    counts: NDArray[np.int64]
    points: Vectors

    @classmethod
    def of(cls, reading: Reading, vectors: WordVectors) -> "Space":
        lemmas = [base for base, _ in reading.counts.most_common()]
        points = vectors.lookup([reading.spellings[base] for base in lemmas])
        missing = np.flatnonzero(~points.any(axis=1))
        points[missing] = vectors.lookup([lemmas[row] for row in missing])
        known = np.flatnonzero(points.any(axis=1))
        lemmas = [lemmas[row] for row in known]
        return cls(lemmas, np.array([reading.counts[base] for base in lemmas], np.int64), unit(points[known]))

    def scores(self, values: NDArray[np.floating]) -> dict[str, float]:
        return dict(zip(self.lemmas, values.tolist(), strict=True))
