"""Prometheus metrics. Other parts declare their own with prometheus_client, at module level."""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = Histogram(
    "clickworth_request_seconds",
    "Time from a request's headers to its reply",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1),
)


@cache
def timing(route: str, status: int) -> Histogram:
    """Give the histogram for a route and a status.

    `route` must be one of ours, never a caller's path: that could name a visitor, and grow without end.
    """
    return _SECONDS.labels(route, status)


def exposition() -> bytes:
    """Give all metrics in Prometheus' text format, summed over the workers."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    MultiProcessCollector(workers := CollectorRegistry())  # type: ignore[no-untyped-call]
    return generate_latest(workers)
