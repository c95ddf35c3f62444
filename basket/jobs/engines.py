"""Where a job reads its orders: in this process, or in stretches on Spark. The build follows the baskets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from basket.baskets import AnyBaskets
from basket.baskets.parts import Parts
from basket.distributed.session import spark_session
from basket.ingest import read_frame
from basket.ingest.parts import Stretch, list_stretches, read_in_parts
from basket.jobs.objects import Objects
from basket.jobs.sources import Scratch, read_orders
from basket.settings.job import Job, Source
from basket.settings.urls import scheme_of

Reader = Callable[[], AnyBaskets]

_STRETCH_ROWS = 4_000_000
_SAMPLE = 20_000
"""Rows or lines that the driver copies, to recognise the columns."""


@contextmanager
def engine(job: Job) -> Iterator[Reader]:
    """The baskets can be used until the block ends."""
    if job.engine == "local":
        yield partial(read_orders, job)
        return
    with spark_session(job.spark) as spark:
        from basket.distributed.parts import SparkParts

        yield partial(read_spread, job, partial(SparkParts.of, spark))


class _Remote(NamedTuple):
    """What a worker must copy before it can read it: the query's rows, or some of a URL's."""

    source: Source
    url: str | None = None
    rows: slice = slice(None)


def read_spread(job: Job, spread: Callable[[Sequence[Stretch]], Parts[Stretch]]) -> AnyBaskets:
    with Scratch.open(job.source) as scratch:
        sides = scratch.side_files(job)
        # Workers cannot see this machine's scratch files, so those travel as frames.
        copies: dict[str, Any] = {n: read_frame(file) for n, file in sides.items() if file in scratch.origins}
        stretches: list[Stretch] = []
        samples: list[Any] = []
        for some, sample in _listed(job, scratch):
            first = len(stretches)
            stretches += [Stretch(first + number, source, first + table) for number, source, table in some]
            samples += sample
        baskets = read_in_parts(spread(stretches), samples, replace(job.read, **copies), _opened)
    if any(isinstance(each.source, _Remote) for each in stretches):  # the workers named their own copies
        baskets.report.sources = [str(getattr(each, "path", each)) for each in samples]
    scratch.name_origins(baskets.report, job)
    return baskets


def _listed(job: Job, scratch: Scratch) -> Iterator[tuple[list[Stretch], list[Any]]]:
    """For each kind of source in turn, its stretches and a sample."""
    source = job.source
    if source.query:
        yield [Stretch(0, _Remote(source), 0)], [scratch.query(source.query, _SAMPLE)]
    for is_local, places in groupby(source.files, lambda place: scheme_of(place) is None):
        if is_local:
            yield list_stretches(list(places), job.read)
            continue
        for url in places:
            sample = scratch.file(url, slice(_SAMPLE))
            yield (
                [Stretch(n, _Remote(source, url, rows), 0) for n, rows in enumerate(_cuts(url, source))],
                [sample],
            )


def _cuts(url: str, source: Source) -> list[slice]:
    if (rows := Objects(url, source.storage).count_rows()) is None:
        return [slice(None)]
    firsts = range(0, max(rows, 1), _STRETCH_ROWS)
    return [slice(first, first + _STRETCH_ROWS) for first in firsts]


@contextmanager
def _opened(source: Any) -> Iterator[Any]:
    if not isinstance(source, _Remote):
        yield source
        return
    with Scratch.open(source.source) as scratch:
        yield (
            scratch.file(source.url, source.rows) if source.url else scratch.query(source.source.query or "")
        )
