"""Splitting a large table into topics, each small enough for an exact kernel model."""

from collections.abc import Sequence

import numpy as np

from clickworth.prices.estimates import Floats, Rows
from clickworth.text.vectors import Vectors, embed

_DIMENSIONS = 128
_SAMPLE = 4096


def split(keywords: Sequence[str], limit: int) -> tuple[Floats, Rows]:
    """Halve the table along its main direction until no part exceeds `limit`.

    Returns the cuts, a binary tree stored level by level, and each keyword's topic.
    """
    vectors = embed(keywords if len(keywords) > limit else [], _DIMENSIONS)
    parts, cuts = [np.arange(len(keywords))], []
    while max(map(len, parts)) > limit:
        halves = []
        for rows in parts:
            direction = _main_direction(vectors[rows[:: len(rows) // _SAMPLE + 1]])
            places = vectors[rows] @ direction
            order, half = np.argsort(places, kind="stable"), len(rows) // 2
            cuts.append([*direction, places[order[half - 1 : half + 1]].mean()])
            halves += [rows[order[:half]], rows[order[half:]]]
        parts = halves
    topics = np.empty(len(keywords), np.intp)
    for topic, rows in enumerate(parts):
        topics[rows] = topic
    return np.array(cuts, np.float64).reshape(-1, _DIMENSIONS + 1), topics


def route(phrases: Sequence[str], cuts: Floats) -> Rows:
    """Find the topic that each phrase falls into."""
    vectors = embed(phrases, _DIMENSIONS)
    nodes = np.zeros(len(phrases), np.intp)
    for _ in range(len(cuts).bit_length()):
        nodes = 2 * nodes + 1 + (np.einsum("ij,ij->i", vectors, cuts[nodes, :-1]) > cuts[nodes, -1])
    return nodes - len(cuts)


def _main_direction(vectors: Vectors) -> Floats:
    return np.asarray(np.linalg.eigh(np.cov(vectors.T))[1][:, -1], np.float64)
