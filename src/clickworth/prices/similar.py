"""The user's model: a keyword costs about what the known keywords that are worded like it cost."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clickworth.errors import ClickworthError
from clickworth.prices import kernel, topics, wording
from clickworth.prices.blend import MIN_ROWS_TO_CHECK, Blend, Evidence, fit_blend
from clickworth.prices.english import mostly_english
from clickworth.prices.estimates import (
    NEAREST,
    Arrays,
    Estimates,
    Floats,
    Rows,
    in_percent,
    nearest_rows,
    variant_groups,
)
from clickworth.prices.network import shipped_network
from clickworth.prices.prior import Prior
from clickworth.prices.wording import Wording
from clickworth.runtime import one_blas_thread
from clickworth.text import minilm
from clickworth.text.vectors import Vectors

_log = logging.getLogger(__name__)
# Below this range MiniLM adds too little to be worth a download; above it, it takes too long.
_MINILM_ROWS, _MINILM_BATCH = range(50, 30_001), 16
_TOPIC_ROWS, _TOPIC_ROWS_OF_HUGE_TABLE = 4096, 1500
_BATCH, _SAMPLE = 2048, 256
_RELATED_LIMITS = (0.3, 0.5)


@dataclass(frozen=True)
class Known:
    """The priced keywords, in topics."""

    keywords: Sequence[str]
    log_prices: Floats
    view_weights: Mapping[str, float]
    minilm_views: Sequence[NDArray[np.float16]]
    topic: Rows

    def wording(self, rows: Rows) -> Wording:
        return self.read([self.keywords[row] for row in rows], [view[rows] for view in self.minilm_views])

    def prior(self, currency: str, related: float) -> Prior:
        rows, sample = len(self.keywords), _sample(len(self.keywords))
        if "traits" not in self.view_weights:
            return Prior(rows, related, 0.0)
        shipped = shipped_network().read([self.keywords[row] for row in sample]).log_prices[:, 1]
        return Prior.fit(self.log_prices[sample], shipped, currency, rows, related)

    def read(self, phrases: Sequence[str], minilm_views: Sequence[NDArray[np.float16]]) -> Wording:
        read = wording.read_wording(phrases, minilm_views)
        is_english = "traits" in self.view_weights
        return read if is_english else replace(read, shipped_log_price=np.zeros(len(phrases)))


@dataclass(frozen=True)
class Similar:
    """The default estimator."""

    known: Known
    cuts: Floats
    kernel_weights: Vectors
    blend: Blend
    prior: Prior
    typical_miss: float | None
    """The median error of the log price on left-out keywords; None if they are too few to tell."""

    @classmethod
    @one_blas_thread()
    def fit(
        cls, keywords: Sequence[str], log_prices: Floats, currency: str, *, static: bool = False
    ) -> "Similar":
        limit = _TOPIC_ROWS if len(keywords) < _MINILM_ROWS.stop else _TOPIC_ROWS_OF_HUGE_TABLE
        cuts, topic = topics.split(keywords, limit)
        known = Known(keywords, log_prices, *_choose_views(keywords, static), topic)
        groups = variant_groups(keywords)
        parts = [_fit_topic(known, np.flatnonzero(topic == t), groups) for t in range(len(cuts) + 1)]
        places = np.argsort(np.argsort(topic, kind="stable"))
        likeness, *columns = map(np.concatenate, zip(*parts, strict=True))
        weights, answers, shipped = (column[places] for column in columns)
        left_out, distinct = Evidence(answers, shipped), int(groups.max()) + 1
        prior = known.prior(currency, float(np.clip(np.quantile(likeness, 0.1), *_RELATED_LIMITS)))
        blend = fit_blend(left_out, log_prices, distinct)
        miss = float(np.median(np.abs(blend.log_prices(left_out)[:, 1] - log_prices)))
        return cls(known, cuts, weights, blend, prior, miss if distinct >= MIN_ROWS_TO_CHECK else None)

    def estimate(self, phrases: Sequence[str]) -> Estimates:
        log_prices = np.empty((len(phrases), 3))
        nearest = np.empty((len(phrases), min(NEAREST, len(self.known.keywords))), np.intp)
        topic, is_shipped = topics.route(phrases, self.cuts), np.empty(len(phrases), bool)
        for number in np.unique(topic):
            rows, asked = np.flatnonzero(self.known.topic == number), np.flatnonzero(topic == number)
            known = self.known.wording(rows)
            for batch in np.split(asked, range(_BATCH, len(asked), _BATCH)):
                found = self._estimate_in_topic([phrases[place] for place in batch], known, rows)
                log_prices[batch], nearest[batch] = found.log_prices, found.nearest
                is_shipped[batch] = found.is_shipped
        return Estimates(log_prices, nearest, is_shipped)

    def _estimate_in_topic(self, phrases: Sequence[str], known: Wording, rows: Rows) -> Estimates:
        asked = self.known.read(phrases, minilm.views(phrases) if self.known.minilm_views else [])
        centres = known.centres()
        contrasts, known_contrasts = (w.contrasts(centres, self.known.view_weights) for w in (asked, known))
        answer = kernel.predict(
            contrasts, known_contrasts, self.known.log_prices[rows], self.kernel_weights[rows]
        )
        likeness = asked.topics().astype(np.float64) @ known.topics().T
        own = self.blend.log_prices(Evidence(answer, asked.shipped_log_price))
        log_prices, is_shipped = self.prior.applied(own, asked.shipped_log_price, likeness.max(axis=1))
        return Estimates(log_prices, rows[nearest_rows(likeness)], is_shipped)

    def describe(self) -> str:
        if self.typical_miss is None:
            leaning = "" if self.prior.parity is None else ", and lean on the shipped model"
            return f"That is too few to learn more than their general level: other prices are rough{leaning}."
        if not self.blend.trust:
            return "Their wording did not predict their prices, so similar keywords get their median price."
        return f"Half of them were predicted to within {in_percent(self.typical_miss)} when left out."

    def state(self) -> tuple[dict[str, Any], Arrays]:
        blend = asdict(self.blend) | {"related": self.prior.related}
        settings = {"views": self.known.view_weights, "blend": blend, "miss": self.typical_miss}
        settings["network"] = shipped_network().fingerprint
        arrays: Arrays = {"cuts": self.cuts, "topic": self.known.topic, "kernel_weights": self.kernel_weights}
        return settings, arrays | dict(zip(wording.MINILM_VIEWS, self.known.minilm_views, strict=False))

    @classmethod
    def restore(
        cls,
        keywords: Sequence[str],
        log_prices: Floats,
        currency: str,
        settings: Mapping[str, Any],
        arrays: Arrays,
    ) -> "Similar":
        if settings["network"] != shipped_network().fingerprint:
            _log.info("This model builds on another release's shipped model, so it is being fitted again.")
            return cls.fit(
                keywords, log_prices, currency, static=wording.MINILM_VIEWS[0] not in settings["views"]
            )
        views = [arrays[name] for name in wording.MINILM_VIEWS if name in settings["views"]]
        known = Known(keywords, log_prices, settings["views"], views, arrays["topic"])
        blend = dict(settings["blend"])
        prior = known.prior(currency, blend.pop("related"))
        return cls(known, arrays["cuts"], arrays["kernel_weights"], Blend(**blend), prior, settings["miss"])


def _choose_views(
    keywords: Sequence[str], static: bool
) -> tuple[dict[str, float], list[NDArray[np.float16]]]:
    if not mostly_english(keywords):
        return wording.OTHER_LANGUAGE, []
    if not static and len(keywords) in _MINILM_ROWS:
        try:
            return wording.WITH_MINILM, minilm.views(keywords, batch=_MINILM_BATCH)
        except ClickworthError as error:
            _log.warning("%s Going on with the built-in vectors, which price a little less well.", error)
    return wording.STATIC, []


def _fit_topic(known: Known, rows: Rows, groups: Rows) -> tuple[NDArray[Any], ...]:
    """Give how near a sample's nearest neighbours are, the kernel's weights, and the columns of `Evidence`.

    Each keyword is judged with its variants left out.
    """
    read = known.wording(rows)
    contrasts = read.contrasts(read.centres(), known.view_weights)
    weights, left_out = kernel.fit(contrasts, known.log_prices[rows], groups[rows])
    vectors, sample = read.topics(), _sample(len(rows))
    is_other = groups[rows[sample], None] != groups[rows]
    likeness = (vectors[sample] @ vectors.T).max(axis=1, where=is_other, initial=0)
    return likeness, weights, left_out, read.shipped_log_price


def _sample(rows: int) -> Rows:
    return np.arange(0, rows, rows // _SAMPLE + 1)
