"""Batch jobs in parts, on this machine's cores or on a Dask cluster."""

from clickworth.cluster.jobs import Job, job
from clickworth.cluster.results import PartResult, Piece, Result, Stopped, gathered, joined, partitioned
from clickworth.cluster.sizes import bucket_count, span_share, split
from clickworth.workers import grouped

__all__ = [
    "Job",
    "PartResult",
    "Piece",
    "Result",
    "Stopped",
    "bucket_count",
    "gathered",
    "grouped",
    "job",
    "joined",
    "partitioned",
    "span_share",
    "split",
]
