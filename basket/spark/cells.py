"""Values as rows of a DataFrame: pickled, compressed and cut into a few long binary cells.

So the JVM only moves bytes, and never handles an order line as a row.
"""

import io
import pickle
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

SCHEMA = "part int, origin int, serial int, size int, bytes binary"

_NAMES = [column.split()[0] for column in SCHEMA.split(", ")]
_SIZE = 4 << 20


def of(value: object, part: int, origin: int, serials: Iterator[int]) -> Iterator[pa.RecordBatch]:
    """The cells that take a value from one partition to another. The origin numbers its cells in turn."""
    data = memoryview(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    for start in range(0, len(data), _SIZE):
        plain = data[start : start + _SIZE]
        numbers = [pa.array([number], pa.int32()) for number in (part, origin, next(serials), len(plain))]
        yield pa.record_batch([*numbers, pa.array([pa.compress(plain, "lz4", asbytes=True)])], _NAMES)


def values(batches: Iterable[pa.RecordBatch]) -> list[Any]:
    """The values in these cells, by origin and then in the order in which they were made."""
    rows = sorted((row for batch in batches for row in batch.to_pylist()), key=itemgetter("origin", "serial"))
    found = []
    for _, own in groupby(rows, itemgetter("origin")):
        data = b"".join(pa.decompress(row.pop("bytes"), row["size"], "lz4") for row in own)
        stream = io.BytesIO(data)
        while stream.tell() < len(data):
            found.append(pickle.load(stream))
    return found
