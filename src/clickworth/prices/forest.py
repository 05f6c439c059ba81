"""The classic method: a random forest on the pooled vectors of a phrase's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clickworth.prices.estimates import TAIL, Arrays, Estimates, Floats, nearest_rows
from clickworth.prices.pooling import Pooler, restore_pooler
from clickworth.text.vectors import Vectors, unit

_BATCH = 1024
_NODE_ARRAYS = ("roots", "children", "feature", "threshold", "price")


@dataclass(frozen=True)
class Forest:
    """All trees' nodes lie end to end in `nodes`, so that saving needs no pickle."""

    keywords: Sequence[str]
    pooler: Pooler
    nodes: Arrays
    range_offsets: Sequence[float]

    @classmethod
    def fit(cls, keywords: Sequence[str], prices: Floats, pooler: Pooler) -> "Forest":
        from sklearn.ensemble import RandomForestRegressor

        vectors = pooler.pool(keywords)
        forest = RandomForestRegressor(random_state=0, n_jobs=-1).fit(vectors, prices)
        nodes = _flatten([estimator.tree_ for estimator in forest.estimators_])
        unseen = np.ones((len(prices), len(forest.estimators_)), bool)
        for tree, rows in enumerate(forest.estimators_samples_):
            unseen[rows, tree] = False
        return cls(keywords, pooler, nodes, _range_offsets(_leaf_prices(nodes, vectors), unseen, prices))

    @cached_property
    def _known(self) -> Vectors:
        return unit(self.pooler.pool(self.keywords))

    def estimate(self, phrases: Sequence[str]) -> Estimates:
        middles, nearest = [], []
        for start in range(0, max(len(phrases), 1), _BATCH):
            vectors = self.pooler.pool(phrases[start : start + _BATCH])
            middles.append(np.log(_leaf_prices(self.nodes, vectors).mean(axis=1)))
            nearest.append(nearest_rows(vectors.astype(np.float64) @ self._known.T))
        log_prices = np.concatenate(middles)[:, None] + self.range_offsets
        return Estimates(log_prices, np.concatenate(nearest), np.zeros(len(phrases), bool))

    def describe(self) -> str:
        return "Other keywords are priced by the classic random forest."

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings, arrays = self.pooler.state()
        return settings | {"range_offsets": self.range_offsets}, arrays | self.nodes

    @classmethod
    def restore(cls, keywords: Sequence[str], settings: Mapping[str, Any], arrays: Arrays) -> "Forest":
        nodes = {name: arrays[name] for name in _NODE_ARRAYS}
        return cls(keywords, restore_pooler(keywords, settings, arrays), nodes, settings["range_offsets"])


def _flatten(trees: Sequence[Any]) -> Arrays:
    """Lay the trees' nodes end to end. Both children of a leaf are the leaf itself."""
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    return {
        "roots": roots,
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "price": np.concatenate([tree.value.ravel() for tree in trees]),
    }


def _leaf_prices(nodes: Arrays, vectors: Vectors) -> Floats:
    """Give each tree's price for each vector."""
    at, rows = np.tile(nodes["roots"], (len(vectors), 1)), np.arange(len(vectors))[:, None]
    while True:
        goes_right = vectors[rows, nodes["feature"][at]] > nodes["threshold"][at]
        moved = nodes["children"][at, goes_right.astype(np.intp)]
        if np.array_equal(moved, at):
            return np.asarray(nodes["price"][at], np.float64)
        at = moved


def _range_offsets(by_tree: Floats, unseen: Any, prices: Floats) -> list[float]:
    """From the misses of the trees that did not see a row. With a single row: a factor of e each way."""
    rows = unseen.any(axis=1)
    if not rows.any():
        return [-1.0, 0.0, 1.0]
    misses = np.log(prices[rows] / by_tree[rows].mean(axis=1, where=unseen[rows]))
    low, high = np.quantile(misses, [TAIL, 1 - TAIL])
    return [min(float(low), 0.0), 0.0, max(float(high), 0.0)]
