"""Copy what a URL stands for into a folder, object by object, so that it is read as any local export is."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import polars as pl

from basket.errors import InputError
from basket.exports.object_stores import WRITABLE, access, blaming, check_url
from basket.ingest.sources.listing import is_data, no_data
from basket.settings.urls import scheme_of, shown

_TEXT = {".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson"}


class Objects:
    """One object, those that match a pattern, or those under a prefix that would count in a folder.

    Whatever is not named as text is taken for Parquet.
    """

    def __init__(self, url: str, storage: Mapping[str, str]) -> None:
        check_url(url)
        self._url, self._storage = url, storage
        self.prefix = _prefix(shown(url))
        """What the objects' names are relative to."""
        self._urls = {shown(url).removeprefix(self.prefix): url}
        if scheme_of(url) in WRITABLE and ("*" in url or not is_data((PurePosixPath(url).name,))):
            self._find()

    def count_rows(self) -> int | None:
        """None if there is text, which has no footer to tell."""
        if any(map(_is_text, self._urls)):
            return None
        with blaming(self._url, self._storage, InputError, "read"):
            return sum(self._sizes().values())

    def copy(self, folder: Path, rows: slice = slice(None)) -> None:
        """`rows` picks among the rows of all Parquet objects, end to end, and among each text's lines."""
        folder.mkdir()
        with blaming(self._url, self._storage, InputError, "read"):
            pl.collect_all(self._copies(folder, rows))
        for path in folder.rglob("*"):  # the order in which they arrived says nothing of their age
            os.utime(path, (0, 0))

    def _find(self) -> None:
        url = self._url
        prefix = _prefix(url) if "*" in url else url.rstrip("/") + "/"
        listed = self._list(url if "*" in url else prefix + "**/*")
        if not listed and "*" not in url and not url.endswith("/"):
            return  # one object, with a name that tells no format
        names = {each.removeprefix(prefix): each for each in listed}
        self.prefix = _prefix(shown(prefix))
        # Some engines write Parquet objects with no suffix.
        for suffix in ("", ".parquet"):
            self._urls = {name: each for name, each in names.items() if is_data(_steps(name + suffix))}
            if self._urls:
                return
        raise no_data(shown(url))

    def _list(self, pattern: str) -> list[str]:
        """As in a local path, `*` is the only wildcard.

        polars has no call that lists objects. But it puts each path to a filter, and reads none that fails.
        """
        found: set[str] = set()

        def note(paths: pl.Series) -> pl.Series:
            found.update(paths)
            return paths.is_null()

        wider = re.sub(r"\*?[][{}?%]+\*?", "*", pattern)
        with blaming(self._url, self._storage, InputError, "read"):
            lines = pl.scan_lines(wider, include_file_paths="path", **access(self._storage))
            lines.filter(pl.col("path").map_batches(note, pl.Boolean, is_elementwise=True)).collect()
        exact = re.sub(r"[\[?]", r"[\g<0>]", pattern).replace("**/", "*")
        return sorted(each for each in found if fnmatchcase(each, exact))

    def _copies(self, folder: Path, rows: slice) -> Iterator[pl.LazyFrame]:
        ranges = None if rows == slice(None) else dict(self._row_ranges(rows))
        for name, url in self._urls.items():
            path = folder.joinpath(*_local_steps(name))
            if _is_text(name):
                lines = pl.scan_lines(url, glob=False, **access(self._storage))
                lines = lines if name.lower().endswith(".json") else lines[rows]  # a document cannot be cut
                yield lines.sink_csv(path, include_header=False, quote_style="never", mkdir=True, lazy=True)
            elif ranges is None or name in ranges:
                table = self._parquet(url)[slice(None) if ranges is None else ranges[name]]
                yield table.sink_parquet(path, mkdir=True, lazy=True)

    def _row_ranges(self, rows: slice) -> Iterator[tuple[str, slice]]:
        """The Parquet objects that hold some of these rows, and which of their own those are."""
        start, stop = rows.start or 0, rows.stop
        for name, size in self._sizes().items():
            if start < size and stop > 0:
                yield name, slice(max(start, 0), stop)
            start, stop = start - size, stop - size

    def _sizes(self) -> dict[str, int]:
        tables = {name: self._parquet(url) for name, url in self._urls.items() if not _is_text(name)}
        sizes = pl.collect_all(table.select(pl.len()) for table in tables.values())
        return {name: size.item() for name, size in zip(tables, sizes, strict=True)}

    def _parquet(self, url: str) -> pl.LazyFrame:
        return pl.scan_parquet(url, glob=False, hive_partitioning=False, **access(self._storage))


def _prefix(url: str) -> str:
    """Up to the step with the first wildcard, or else the last one."""
    return url.partition("*")[0].rpartition("/")[0] + "/"


def _steps(name: str) -> tuple[str, ...]:
    return tuple(name.split("/"))


def _local_steps(name: str) -> tuple[str, ...]:
    """The object's own path, so that `store=7/` gives a column; but one that a folder's reader takes."""
    if is_data(_steps(name)):
        return _steps(name)
    return _steps(name.lstrip("._~") + ("object.txt" if _is_text(name) else "object.parquet"))


def _is_text(name: str) -> bool:
    return not _TEXT.isdisjoint(PurePosixPath(name.lower()).suffixes)
