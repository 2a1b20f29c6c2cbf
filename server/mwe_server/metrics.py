"""What Prometheus is told. Labels come from our routes and our models' names, never from a caller."""

from functools import cache
from typing import Any

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

REQUESTS = Counter("mwe_requests", "Requests that have ended.", ["route", "status"])
SECONDS = Histogram(
    "mwe_request_seconds",
    "From a request's first byte to its reply.",
    ["route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
WORDS = Counter("mwe_words", "Words tagged.", ["model"])
QUEUED = Gauge("mwe_queued_requests", "Requests that wait for a worker.", ["model"])
HELD_BYTES = Gauge("mwe_held_bytes", "In unanswered requests and unread replies.")
BATCH_REQUESTS = Histogram(
    "mwe_batch_requests", "Requests in a batch.", buckets=(1, 2, 4, 8, 16, 32, 64, 128)
)
WORKERS = Gauge("mwe_workers", "Worker processes.")
WORKERS_LOST = Counter("mwe_workers_lost", "Workers that died.")


@cache
def labelled(metric: Counter | Histogram, *labels: object) -> Any:
    """`labels` itself checks them at every call."""
    return metric.labels(*labels)
