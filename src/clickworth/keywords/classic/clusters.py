"""The words that stand for each cluster of word vectors."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import DBSCAN, KMeans
from sklearn.exceptions import ConvergenceWarning

from clickworth.keywords.classic.space import LANDMARKS, Space
from clickworth.text.vectors import unit

CLUSTERS = 8
_CORE_WORDS = 3
_DENSE_SHARE = 0.5


def kmeans_labels(space: Space) -> NDArray[np.integer]:
    points = space.points[:LANDMARKS]
    model = KMeans(min(CLUSTERS, len(points)), n_init=1, random_state=0)
    with warnings.catch_warnings():  # words that share a vector leave clusters empty
        warnings.simplefilter("ignore", ConvergenceWarning)
        return np.asarray(model.fit_predict(points, sample_weight=space.counts[:LANDMARKS]))


def dbscan_labels(space: Space) -> NDArray[np.integer]:
    """The radius is read off the page, as one that suits one set of vectors does not suit the next."""
    points = space.points[:LANDMARKS]
    distances = np.maximum(1 - points @ points.T, 0)
    core = min(_CORE_WORDS, len(points))
    radius = float(np.quantile(np.sort(distances)[:, core - 1], _DENSE_SHARE)) + 1e-6
    return np.asarray(DBSCAN(radius, min_samples=core, metric="precomputed").fit_predict(distances))


def representatives(space: Space, labels: NDArray[np.integer]) -> dict[str, float]:
    """A word scores its cluster's share of the text × its similarity to the centre / its place there."""
    members = (labels == np.unique(labels[labels >= 0])[:, None]) * space.counts[:LANDMARKS]
    centres = unit(members.astype(np.float32) @ space.points[:LANDMARKS])
    similarities = space.points @ centres.T
    nearest, closeness = similarities.argmax(axis=1), similarities.max(axis=1).clip(min=0)
    shares = members.sum(axis=1) / members.sum()
    scores = np.zeros(len(space.lemmas))
    for cluster, share in enumerate(shares):
        rows = np.flatnonzero(nearest == cluster)
        rows = rows[np.argsort(-closeness[rows], kind="stable")]
        scores[rows] = share * closeness[rows] / np.arange(1, len(rows) + 1)
    return space.scores(scores)
