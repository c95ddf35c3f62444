"""Where a job reads its orders: in this process, or on Spark. The build follows the baskets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from basket.data import AnyBaskets
from basket.data.chunking import chunks
from basket.data.partitions import Partitions
from basket.ingest import read_frame
from basket.ingest.partitioned import InputSplit, list_splits, read_partitioned
from basket.ingest.partitioned.input_splits import SPLIT_ROWS
from basket.jobs.objects import Objects
from basket.jobs.sources import Scratch, read_orders
from basket.settings.job import Job, Source
from basket.settings.urls import scheme_of
from basket.spark.session import spark_session

Reader = Callable[[], AnyBaskets]

_SAMPLE = 20_000
"""Rows or lines that the driver copies, to recognise the columns."""


@contextmanager
def engine(job: Job) -> Iterator[Reader]:
    """The baskets can be used until the block ends."""
    if job.engine == "local":
        yield partial(read_orders, job)
        return
    with spark_session(job.spark) as spark:
        from basket.spark.partitions import SparkPartitions

        yield partial(read_spread, job, partial(SparkPartitions.of, spark))


class _Remote(NamedTuple):
    """What a worker must copy before it can read it: the query's rows, or some of a URL's."""

    source: Source
    url: str | None = None
    rows: slice = slice(None)


def read_spread(job: Job, spread: Callable[[Sequence[InputSplit]], Partitions[InputSplit]]) -> AnyBaskets:
    with Scratch.open(job.source) as scratch:
        sides = scratch.side_files(job)
        # Workers cannot see this machine's scratch files, so those travel as frames.
        copies: dict[str, Any] = {n: read_frame(file) for n, file in sides.items() if file in scratch.origins}
        splits: list[InputSplit] = []
        samples: list[Any] = []
        for some, sample in _listed(job, scratch):
            first = len(splits)
            splits += [InputSplit(first + number, source, first + table) for number, source, table in some]
            samples += sample
        baskets = read_partitioned(spread(splits), samples, replace(job.read, **copies), _opened)
    if any(isinstance(each.source, _Remote) for each in splits):  # the workers named their own copies
        baskets.report.sources = [str(getattr(each, "path", each)) for each in samples]
    scratch.name_origins(baskets.report, job)
    return baskets


def _listed(job: Job, scratch: Scratch) -> Iterator[tuple[list[InputSplit], list[Any]]]:
    """For each kind of source in turn, its input splits and a sample."""
    source = job.source
    if source.query:
        yield [InputSplit(0, _Remote(source), 0)], [scratch.query(source.query, _SAMPLE)]
    for is_local, places in groupby(source.files, lambda place: scheme_of(place) is None):
        if is_local:
            yield list_splits(list(places), job.read)
            continue
        for url in places:
            sample = scratch.file(url, slice(_SAMPLE))
            yield (
                [InputSplit(n, _Remote(source, url, rows), 0) for n, rows in enumerate(_cuts(url, source))],
                [sample],
            )


def _cuts(url: str, source: Source) -> list[slice]:
    rows = Objects(url, source.storage).count_rows()
    return [slice(None)] if rows is None else chunks(rows, SPLIT_ROWS)


@contextmanager
def _opened(source: Any) -> Iterator[Any]:
    if not isinstance(source, _Remote):
        yield source
        return
    with Scratch.open(source.source) as scratch:
        yield (
            scratch.file(source.url, source.rows) if source.url else scratch.query(source.source.query or "")
        )
