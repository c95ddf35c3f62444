"""Files in S3, Google Cloud Storage, Azure or behind HTTP, through polars."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl

from basket.errors import BasketError, SettingError, unknown
from basket.exports.files import with_plain_text
from basket.settings.urls import complaint, scheme_of, shown

WRITABLE = ("s3", "s3a", "gs", "gcs", "az", "azure", "abfs", "abfss", "adl")


def check_url(url: str) -> None:
    if scheme_of(url) not in (known := (*WRITABLE, "https", "http")):
        raise unknown("kind of URL", scheme_of(url), known)


def upload(frame: pl.DataFrame, url: str, storage: Mapping[str, str]) -> None:
    """Write Parquet. A store shows an object only once it is whole."""
    with blaming(url, storage, SettingError, "write"):
        with_plain_text(frame).lazy().sink_parquet(url, **access(storage))


def access(storage: Mapping[str, str]) -> dict[str, Any]:
    """Given options take the place of the profiles that polars would look up."""
    return {"storage_options": dict(storage), "credential_provider": None} if storage else {}


@contextmanager
def blaming(url: str, storage: Mapping[str, str], failure: type[BasketError], verb: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise failure(f"Cannot {verb} {shown(url)} ({complaint(error, url, storage)}).") from None
