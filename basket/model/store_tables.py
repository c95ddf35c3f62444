"""A version's tables: written as Parquet, then read on first use, or mapped and shared between processes."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from basket.errors import ModelError

_READ_WHOLE_BYTES = 8 << 20


@dataclass
class StoredFile:
    """A file of a version, and the checksum that the manifest has for it."""

    path: Path
    checksum: str
    checked: bool = False

    def check(self) -> None:
        if not self.checked and checksum_of(self.path) != self.checksum:
            raise damaged(self.path.parents[2], f"{self.path.name} has changed since it was written")
        self.checked = True

    def columns(self) -> Iterator[pl.Series]:
        """Each in one stretch of memory. That takes a copy, so a long table's are read one at a time."""
        try:
            self.check()
            with self.path.open("rb") as file:
                table = pl.scan_parquet(file)
                is_long = self.path.stat().st_size > _READ_WHOLE_BYTES
                for some in map(pl.nth, range(len(table.collect_schema()))) if is_long else [pl.all()]:
                    yield from table.select(some).collect().rechunk()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise ModelError(f"Cannot read the table {self.path} ({error}); load the model again.") from None


class StoredTables(Mapping[str, pl.DataFrame]):
    """Name -> table. Each file is read once, when its table is first asked for."""

    def __init__(self, files: Mapping[str, StoredFile]) -> None:
        self._files = files
        self._read: dict[str, pl.DataFrame] = {}

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._read:
            self._read[name] = pl.DataFrame(list(self._files[name].columns()))
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def share(self, names: Iterable[str], scratch: Path) -> None:
        """Make these tables views of uncompressed files in `scratch`, which the first process writes."""
        from filelock import FileLock

        scratch.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch / "lock"):
            for name in names:
                if not (unpacked := scratch / f"{name}.columns").exists():
                    _unpack(self._files[name], unpacked)
                self._read[name] = _mapped(unpacked)


def write_parquet(table: pl.DataFrame, file: BinaryIO) -> None:
    """A full disk is an OSError here, as for any other write; polars reports it as an error of its own."""
    try:
        table.write_parquet(file)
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
    draft.rename(folder)


def _mapped(folder: Path) -> pl.DataFrame:
    import pyarrow as pa

    files = (pa.ipc.open_file(pa.memory_map(str(path))) for path in sorted(folder.iterdir()))
    return pl.DataFrame([pl.DataFrame(file.read_all()).to_series() for file in files])
