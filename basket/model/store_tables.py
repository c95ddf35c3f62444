"""A version's tables: written as Parquet, then read on first use, or mapped and shared between processes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import polars as pl

from basket.errors import ModelError
from basket.model.store_files import replacing


class StoredTables(Mapping[str, pl.DataFrame]):
    """Name -> table. Each file is read once, when its table is first asked for."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = files
        self._read: dict[str, pl.DataFrame] = {}

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._read:
            self._read[name] = _read(self._files[name])
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def mapped_tables(files: Mapping[str, Path], scratch: Path) -> dict[str, pl.DataFrame]:
    """The tables as views of uncompressed Arrow files in `scratch`, which the first process to come writes.

    Each file is one record batch, so that a column is one stretch of memory and NumPy can view it.
    """
    import pyarrow as pa
    from filelock import FileLock

    scratch.mkdir(parents=True, exist_ok=True)
    tables = {}
    with FileLock(scratch / "lock"):
        for name, path in files.items():
            unpacked = scratch / f"{name}.arrow"
            if not unpacked.exists():
                table = _read(path).to_arrow(compat_level=pl.CompatLevel.newest())
                with replacing(unpacked) as file, pa.ipc.new_file(file, table.schema) as writer:
                    writer.write_table(table)
            tables[name] = pl.DataFrame(pa.ipc.open_file(pa.memory_map(str(unpacked))).read_all())
    return tables


def write_parquet(table: pl.DataFrame, file: BinaryIO) -> None:
    """A full disk is an OSError here, as for any other write; polars reports it as an error of its own."""
    try:
        table.write_parquet(file)
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def _read(path: Path) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            return pl.read_parquet(file).rechunk()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise ModelError(f"Cannot read the table {path} ({error}); load the model again.") from None
