"""TextRank: PageRank over words that stand near each other."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from clickworth.keywords.candidates import Reading

DAMPING = 0.85
WINDOW = 2
"""A kept word is linked to this many kept words after it in its sentence."""
_MAX_ROUNDS = 100
_STABLE = 1e-5


def pagerank(
    size: int,
    links: NDArray[np.integer],
    weights: NDArray[np.floating] | None = None,
    rounds: int = _MAX_ROUNDS,
) -> NDArray[np.float64]:
    """From 1 each, S(v) = 0.15 + 0.85 × Σ S(u) / degree(u). `links` has a row of two nodes for each link."""
    sources, targets = np.concatenate([links, links[:, ::-1]]).T
    strengths = np.ones(len(sources)) if weights is None else np.tile(weights, 2)
    shares = strengths / np.bincount(sources, strengths, size)[sources]
    scores = np.ones(size)
    for _ in range(rounds):
        previous, scores = (
            scores,
            1 - DAMPING + DAMPING * np.bincount(targets, scores[sources] * shares, size),
        )
        if np.abs(scores - previous).max(initial=0) < _STABLE:
            break
    return scores


def textrank(reading: Reading) -> dict[str, float]:
    nodes = {base: number for number, base in enumerate(reading.counts)}
    links = set()
    for _, sentence in groupby(reading.kept(), key=lambda word: word[0].sentence):
        row = [nodes[clause.lemmas[at]] for clause, at in sentence]
        for distance in range(1, WINDOW + 1):
            links |= {(min(a, b), max(a, b)) for a, b in zip(row, row[distance:], strict=False) if a != b}
    scores = pagerank(len(nodes), np.array(sorted(links), np.int64).reshape(-1, 2))
    return dict(zip(nodes, scores.tolist(), strict=True))
