"""The files of one version, in format 1.

manifest.json     the format, and each other file's checksum
info.json
<table>.parquet
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from basket.errors import ModelError
from basket.guard import protect
from basket.jit.threads import parallel_map
from basket.model.store_files import durable, sync_folder
from basket.model.store_tables import StoredFile, StoredTables, checksum_of, damaged, write_parquet
from basket.ranking.info import Info

FORMAT = 1

_TABLE_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*")
_NOT_FOR_LOOKUPS = re.compile(r"itemsets|rules|findings\..*")


@dataclass(frozen=True, eq=False)
class Version:
    """The result of one build. Without a folder it lives in memory alone."""

    tables: Mapping[str, pl.DataFrame] = field(repr=False)
    info: Info = field(repr=False)
    id: str = "unsaved"
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    folder: Path | None = None


class _FormatNumber(msgspec.Struct):
    """The one field that the manifest of every format has."""

    format: int


class Manifest(_FormatNumber):
    created: datetime
    info: str
    """The SHA-256 of info.json."""
    tables: dict[str, str]
    """Name -> the SHA-256 of its Parquet file."""
    inputs: list[str] = []
    """The files that it was built from, as seen from the model folder, with which they may have moved."""


def write_version(home: Path, tables: Mapping[str, pl.DataFrame], info: Info, created: datetime) -> None:
    for name in tables:
        if not _TABLE_NAME.fullmatch(name):
            raise ModelError(f"A table cannot be named {name!r}; use small letters, digits and _ . - alone.")

    def write(name: str) -> str:
        with durable(home / f"{name}.parquet") as file:
            # Weights hardly compress, so zstd would take twice as long to save a fifth.
            write_parquet(tables[name], file, compression="snappy", statistics=False)
        return checksum_of(home / f"{name}.parquet")

    checksums = dict(zip(tables, parallel_map(write, tables), strict=True))
    with durable(home / "info.json") as file:
        file.write(as_json(info))
    manifest = Manifest(FORMAT, created, checksum_of(home / "info.json"), checksums)
    for path in filter(os.path.isabs, (info.get("report") or {}).get("files", ())):
        with suppress(ValueError):  # no relative path leads to another drive
            manifest.inputs.append(os.path.relpath(path, home.parents[1]))
    with durable(home / "manifest.json") as file:
        file.write(as_json(manifest))
    sync_folder(home)


def read_version(home: Path, unpack_to: Path | None, quick: bool) -> Version:
    """See `store.open_version`."""
    folder = home.parents[1]
    try:
        manifest = read_manifest(home)
        StoredFile(home / "info.json", manifest.info).check()
        info = msgspec.json.decode((home / "info.json").read_bytes())
        files = {name: StoredFile(home / f"{name}.parquet", each) for name, each in manifest.tables.items()}
        for file in files.values():
            if not (quick and file.is_large):
                file.check()
    except FileNotFoundError as error:
        raise damaged(folder, f"{Path(error.filename).name} of version {home.name} is missing") from None
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder} ({error.strerror}).") from None
    _protect_inputs(folder, manifest, info)
    tables = StoredTables(files)
    if unpack_to is not None:
        tables.share((name for name in files if not _NOT_FOR_LOOKUPS.fullmatch(name)), unpack_to / home.name)
    return Version(tables, info, home.name, manifest.created, folder)


def _protect_inputs(folder: Path, manifest: Manifest, info: Info) -> None:
    report = info.get("report") or {}
    protect(os.path.normpath(folder / path) for path in manifest.inputs)
    if "files" in report:
        protect(report["files"])
    else:  # up to release 0.2.0, a model has only the names of its orders, as they were typed
        protect(start / name for name in report.get("sources", ()) for start in (Path(), folder.parent))
        protect(each["name"] for each in info.get("run", {}).get("inputs", ()))


def read_manifest(home: Path) -> Manifest:
    folder, text = home.parents[1], (home / "manifest.json").read_bytes()
    try:
        if (found := msgspec.json.decode(text, type=_FormatNumber).format) > FORMAT:
            raise ModelError(
                f"The model in {folder} has format {found}, and this release reads up to {FORMAT}; "
                "upgrade basket, or build the model again."
            )
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged(folder, "manifest.json cannot be understood") from None
    if not all(map(_TABLE_NAME.fullmatch, manifest.tables)):
        raise damaged(folder, "manifest.json names a file that is no table")
    return manifest


def as_json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain)) + b"\n"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)
