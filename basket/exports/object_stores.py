"""Files in S3, Google Cloud Storage, Azure or behind HTTP, through polars."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from basket.errors import BasketError, InputError, SettingError, unknown
from basket.exports.files import with_plain_text
from basket.settings.urls import complaint, scheme_of, shown

WRITABLE = ("s3", "s3a", "gs", "gcs", "az", "azure", "abfs", "abfss", "adl")
_TEXT = {".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson"}


def check_url(url: str) -> None:
    if scheme_of(url) not in (known := (*WRITABLE, "https", "http")):
        raise unknown("kind of URL", scheme_of(url), known)


def is_text(url: str) -> bool:
    return bool(_TEXT.intersection(Path(shown(url).lower()).suffixes))


def count_rows(url: str, storage: Mapping[str, str]) -> int:
    """Of Parquet, whose footers tell."""
    check_url(url)
    with _blaming(url, storage, InputError, "read"):
        return _scan_parquet(url, storage).select(pl.len()).collect().item()


def download(url: str, storage: Mapping[str, str], folder: Path, rows: slice = slice(None)) -> None:
    """Stream an object, a prefix or a pattern into a new folder, so that it is read as any local export is.

    Text goes line by line, each object into a file of its own. Anything else is taken for Parquet.
    """
    check_url(url)
    folder.mkdir()
    with _blaming(url, storage, InputError, "read"):
        if is_text(url):
            lines = pl.scan_lines(url, include_file_paths="object", **_access(storage))[rows]
            files = pl.PartitionBy(
                folder,
                key="object",
                include_key=False,
                approximate_bytes_per_file=None,
                file_path_provider=lambda file: _local_name(file.partition_keys.item()),
            )
            lines.sink_csv(files, include_header=False, quote_style="never")
        else:
            _scan_parquet(url, storage)[rows].sink_parquet(folder / "0.parquet")


def upload(frame: pl.DataFrame, url: str, storage: Mapping[str, str]) -> None:
    """Write Parquet. A store shows an object only once it is whole."""
    with _blaming(url, storage, SettingError, "write"):
        with_plain_text(frame).lazy().sink_parquet(url, **_access(storage))


def _scan_parquet(url: str, storage: Mapping[str, str]) -> pl.LazyFrame:
    return pl.scan_parquet(url, hive_partitioning=True, **_access(storage))


def _local_name(url: str) -> str:
    """The object's own path, so that a step such as `store=7` still gives a column."""
    return "/".join(step for step in url.partition("?")[0].split("/")[3:] if step.strip(".")) + ".txt"


def _access(storage: Mapping[str, str]) -> dict[str, Any]:
    """Given options take the place of the profiles that polars would look up."""
    return {"storage_options": dict(storage), "credential_provider": None} if storage else {}


@contextmanager
def _blaming(url: str, storage: Mapping[str, str], failure: type[BasketError], verb: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise failure(f"Cannot {verb} {shown(url)} ({complaint(error, url, storage)}).") from None
