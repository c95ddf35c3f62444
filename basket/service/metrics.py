"""Prometheus metrics for the whole service, whichever worker is asked.

Each worker counts in a memory-mapped file of its own, and a scrape adds the files up. That costs a request
a few additions and no lock. The files of workers that have died stay, so that no counter goes down.
"""

import mmap
import secrets
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from basket.model.store_files import replacing
from basket.service.cache import UNROUTED, Reply
from basket.service.live import Live

_BOUNDS = (0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0)

# The places in one route's row: four sums, then the status classes 1xx to 5xx, then the latency buckets.
_SECONDS, _LOOKUPS, _FALLBACKS, _CACHE_HITS, _STATUSES = range(5)
_BUCKETS = _STATUSES + 5
_WIDTH = _BUCKETS + len(_BOUNDS) + 1
_SUMS = {
    _LOOKUPS: ("basket_lookups", "Lookups answered; a batch holds several."),
    _FALLBACKS: ("basket_fallback_lookups", "Lookups that had nothing but the fallback to give."),
    _CACHE_HITS: ("basket_cache_hits", "Requests answered from the reply cache."),
}


class Metrics(Collector):
    def __init__(self, scratch: Path, routes: Iterable[str], live: Live) -> None:
        self._scratch, self._live = scratch, live
        self._starts = {route: row * _WIDTH for row, route in enumerate([*sorted(set(routes)), UNROUTED])}
        path = scratch / f"{secrets.token_hex(8)}.counts"
        with replacing(path) as file:
            file.write(bytes(8 * _WIDTH * len(self._starts)))
        with path.open("r+b") as mapped:
            self._counts = memoryview(mmap.mmap(mapped.fileno(), 0)).cast("d")

    def record(self, reply: Reply, seconds: float, cached: bool) -> None:
        counts, start = self._counts, self._starts[reply.route]
        counts[start + _SECONDS] += seconds
        counts[start + _LOOKUPS] += reply.lookups
        counts[start + _FALLBACKS] += reply.fallbacks
        counts[start + _CACHE_HITS] += cached
        counts[start + _STATUSES + reply.status // 100 - 1] += 1
        counts[start + _BUCKETS + bisect_left(_BOUNDS, seconds)] += 1

    def text(self) -> bytes:
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        totals = np.sum([np.fromfile(path) for path in self._scratch.glob("*.counts")], axis=0)
        rows = dict(zip(self._starts, totals.reshape(-1, _WIDTH), strict=True))
        used = {route: row for route, row in rows.items() if row.any()}
        yield from _traffic(used)
        yield from self._model()

    def _model(self) -> Iterator[Metric]:
        version = self._live.snapshot().model.version
        age = (datetime.now(UTC) - version.created).total_seconds()
        yield GaugeMetricFamily("basket_model_age_seconds", "Time since the served model was built.", age)
        refused = self._live.refusal is not None
        yield GaugeMetricFamily(
            "basket_model_refused", "1 while the published model is unfit to serve.", refused
        )
        info = GaugeMetricFamily("basket_model_info", "The served model.", labels=["version"])
        info.add_metric([version.id], 1)
        yield info


def _traffic(rows: dict[str, np.ndarray]) -> Iterator[Metric]:
    requests = CounterMetricFamily("basket_requests", "Requests answered.", labels=["route", "status"])
    latency = HistogramMetricFamily("basket_request_duration_seconds", "Time to answer.", labels=["route"])
    for route, row in rows.items():
        for status in np.flatnonzero(row[_STATUSES:_BUCKETS]):
            requests.add_metric([route, f"{status + 1}xx"], row[_STATUSES + status])
        buckets = zip([*map(str, _BOUNDS), "+Inf"], row[_BUCKETS:].cumsum(), strict=True)
        latency.add_metric([route], list(buckets), row[_SECONDS])
    yield from (requests, latency)
    for place, (name, meaning) in _SUMS.items():
        counter = CounterMetricFamily(name, meaning, labels=["route"])
        for route, row in rows.items():
            counter.add_metric([route], row[place])
        yield counter
