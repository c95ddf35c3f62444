"""A version's tables: written as Parquet, then read on first use, or mapped and shared between processes."""

import hashlib
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

import polars as pl

from basket.errors import ModelError
from basket.jit.forks import needs_polars
from basket.model.store_files import patiently

LARGE_BYTES = 32 << 20

_READ_WHOLE_BYTES = 8 << 20


class StoredFile:
    """A file of a version. It stays readable if the version is removed: in memory, or if large, open."""

    def __init__(self, path: Path, checksum: str) -> None:
        self._path, self._checksum, self._is_checked = path, checksum, False
        self._size = path.stat().st_size
        self.is_large = self._size > LARGE_BYTES
        self.content: bytes | BinaryIO = path.open("rb") if self.is_large else path.read_bytes()
        if not isinstance(self.content, bytes):
            weakref.finalize(self, self.content.close)

    def check(self) -> None:
        if not self._is_checked and self._digest() != self._checksum:
            raise damaged(self._path.parents[2], f"{self._path.name} has changed since it was written")
        self._is_checked = True

    @needs_polars
    def columns(self) -> Iterator[pl.Series]:
        """Each contiguous in memory. That takes a copy, so a long table's are read one at a time."""
        try:
            self.check()
            table, is_long = pl.scan_parquet(self.content), self._size > _READ_WHOLE_BYTES
            for some in map(pl.nth, range(len(table.collect_schema()))) if is_long else [pl.all()]:
                yield from table.select(some).collect().rechunk()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise ModelError(f"Cannot read the table {self._path} ({error}); load the model again.") from None

    def _digest(self) -> str:
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        digest = hashlib.file_digest(self.content, "sha256").hexdigest()  # type: ignore[call-overload]
        self.content.seek(0)
        return digest


class StoredTables(Mapping[str, pl.DataFrame]):
    """Name -> table. A table takes the place of its file when it is first asked for."""

    def __init__(self, files: Mapping[str, StoredFile]) -> None:
        self._tables: dict[str, StoredFile | pl.DataFrame] = dict(files)
        self._reading = Lock()

    def __getitem__(self, name: str) -> pl.DataFrame:
        with self._reading:
            if isinstance(table := self._tables[name], StoredFile):
                table = self._tables[name] = pl.DataFrame(list(table.columns()))
            return table

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def share(self, names: Iterable[str], scratch: Path) -> None:
        """Make these tables views of uncompressed files in `scratch`, which the first process writes."""
        from filelock import FileLock

        scratch.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch / "lock"):
            for name in names:
                stored, unpacked = self._tables[name], scratch / f"{name}.columns"
                if isinstance(stored, StoredFile) and not unpacked.exists():
                    _unpack(stored, unpacked)
                self._tables[name] = _mapped(unpacked)


def write_parquet(table: pl.DataFrame, file: BinaryIO, **options: Any) -> None:
    """A full disk is an OSError here, as for any other write; polars reports it as an error of its own."""
    try:
        table.write_parquet(file, **options)
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"The model in {folder} is damaged ({cause}); build it again, or roll back.")


def _unpack(stored: StoredFile, folder: Path) -> None:
    """An Arrow file of one record batch for each column, so that NumPy can view it."""
    import pyarrow as pa

    draft = folder.with_suffix(".draft")
    draft.mkdir(exist_ok=True)
    for number, column in enumerate(stored.columns()):
        table = column.to_frame().to_arrow(compat_level=pl.CompatLevel.newest())
        with pa.ipc.new_file(str(draft / f"{number:05}.arrow"), table.schema) as writer:
            writer.write_table(table)
    patiently(draft.rename, folder)


def _mapped(folder: Path) -> pl.DataFrame:
    import pyarrow as pa

    files = (pa.ipc.open_file(pa.memory_map(str(path))) for path in sorted(folder.iterdir()))
    return pl.DataFrame([pl.DataFrame(file.read_all()).to_series() for file in files])
