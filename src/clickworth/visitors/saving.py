"""The saved form of a model. A version also fixes the stages, the inputs, the state and the features.

Version 2 adds the buying rate, with the features that use it, the seasons and the profile of the log.
A model of version 1 has none of these, and keeps its own features.
"""

import hashlib
import json
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from clickworth.storage import Stored
from clickworth.visitors.network.runtime import Runtime
from clickworth.visitors.network.vocabulary import Vocabulary
from clickworth.visitors.state import Tracker
from clickworth.visitors.value.predictor import Predictor
from clickworth.visitors.value.rate import BuyingRate
from clickworth.visitors.value.regression import Linear
from clickworth.visitors.value.totals import Seasons

KIND = "visitors"
VERSION = 2
_STATE_VERSION = 1
_GRAPH = "onnx."


def to_stored(predictor: Predictor, **about: Any) -> Stored:
    """Lay a predictor out as settings and arrays."""
    tracker = predictor.tracker
    linears = {**predictor.parts, "spending": predictor.spending}
    arrays = {
        f"{name}.{key}": array for name, linear in linears.items() for key, array in asdict(linear).items()
    }
    for name, graph in tracker.network.graphs.items() if tracker.network else ():
        arrays[_GRAPH + name] = np.frombuffer(graph, np.uint8)
    settings = {
        "classic": tracker.classic,
        "horizon_microseconds": tracker.horizon,
        "order_value": tracker.order_value,
        "average_probability": predictor.average,
        "dates_only": predictor.dates_only,
        "shares": dict(predictor.shares),
        "vocabulary": asdict(tracker.vocabulary),
    }
    if predictor.rate:
        settings |= {"rate": asdict(predictor.rate), "seasons": asdict(predictor.seasons)}
    return Stored(VERSION, about | settings, arrays)


def from_stored(stored: Stored) -> Predictor:
    """Rebuild a predictor from any released format."""
    settings, arrays = stored.settings, stored.arrays

    def linear(name: str) -> Linear:
        return Linear(*(arrays[f"{name}.{field.name}"] for field in fields(Linear)))

    words: dict[str, Any] = {key: tuple(value) for key, value in settings["vocabulary"].items()}
    words["kinds"] = tuple(map(tuple, words["kinds"]))
    graphs = {
        key.removeprefix(_GRAPH): array.tobytes() for key, array in arrays.items() if key.startswith(_GRAPH)
    }
    tracker = Tracker(
        Vocabulary(**words),
        settings["horizon_microseconds"],
        settings["order_value"],
        settings["classic"],
        Runtime(graphs) if graphs else None,
    )
    parts = {name: linear(name) for name in settings["shares"]}
    average, dates_only = settings["average_probability"], settings["dates_only"]
    rate, seasons = None, Seasons()
    if saved := settings.get("rate"):
        rate = BuyingRate(**saved | {key: tuple(saved[key]) for key in ("period", "weights")})
        seasons = Seasons(**settings["seasons"])
    shares = settings["shares"]
    return Predictor(tracker, parts, shares, linear("spending"), average, dates_only, rate, seasons)


def fingerprint(predictor: Predictor) -> int:
    """The same for two models only if they step states in the same way."""
    tracker = predictor.tracker
    settings = (
        _STATE_VERSION,
        asdict(tracker.vocabulary),
        tracker.horizon,
        tracker.order_value,
        tracker.classic,
    )
    graph = tracker.network.graphs["read"] if tracker.network else b""
    return int.from_bytes(hashlib.sha256(json.dumps(settings).encode() + graph).digest()[:8])
