"""The model folder: immutable versions of named tables, and a pointer to the published one.

    CURRENT                       the id of the published version
    versions/<id>/manifest.json   the format, and each file's checksum
    versions/<id>/info.json
    versions/<id>/<table>.parquet
    state/                        see `state.py`; builds never touch it
    runs/<id>.json                the record of each job

A version is written under another name, renamed once whole, and only then named in CURRENT. So a build
that dies at any step changes nothing that a reader sees.
"""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from basket.errors import ModelError
from basket.model.store_files import UNFINISHED, durable, replacing, sync_folder
from basket.model.store_locks import LOCKS, changing
from basket.model.store_tables import StoredTables, mapped_tables, write_parquet
from basket.settings.model_folder import VERSION_ID

FORMAT = 1
Folder = str | os.PathLike[str]

_TABLE_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*")
_HARMLESS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep", ".gitignore"}
_ABANDONED_AFTER_SECONDS = 24 * 3600


class _Format(msgspec.Struct):
    """The one field that the manifest of every format has."""

    format: int


class _Manifest(_Format):
    created: datetime
    info: str
    """The SHA-256 of info.json."""
    tables: dict[str, str]
    """Name -> the SHA-256 of its Parquet file."""


def new_id(created: datetime) -> str:
    return f"{created:%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"


@dataclass(frozen=True, eq=False)
class Version:
    """The result of one build. Without a folder it lives in memory alone."""

    tables: Mapping[str, pl.DataFrame] = field(repr=False)
    info: Mapping[str, Any] = field(repr=False)
    id: str = "unsaved"
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    folder: Path | None = None


def check_writable(folder: Folder) -> None:
    """Refuse a folder that holds anything but a model, or that cannot be written. Changes nothing."""
    folder = Path(folder)
    try:
        check_place(folder, "the model")
        if folder.exists() and (stranger := _stranger(folder)):
            raise ModelError(
                f"{folder} holds {stranger!r}, which is no part of a model; give a new or empty folder."
            )
    except OSError as error:
        raise ModelError(f"Cannot use {folder} ({error.strerror}); give another folder.") from None


def check_place(folder: Path, purpose: str) -> None:
    """Refuse a folder that can be neither written to nor made."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise ModelError(f"{existing} is a file; give a new or empty folder for {purpose}.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise ModelError(f"{existing} may not be written to; give another folder for {purpose}.")


def publish(folder: Folder, tables: Mapping[str, pl.DataFrame], info: Mapping[str, Any]) -> Version:
    """Store a new version, and make it the current one."""
    with publishing(folder, tables, info) as version:
        return version


@contextmanager
def publishing(
    folder: Folder, tables: Mapping[str, pl.DataFrame], info: Mapping[str, Any]
) -> Iterator[Version]:
    """Write a version now, and make it the current one if the block ends without an error."""
    folder = Path(folder).absolute()
    check_writable(folder)
    with drafting(folder, tables, info, datetime.now(UTC)) as version:
        yield version
        with changing(folder):
            shelve(folder, version.id)
            point_to(folder, version.id)


@contextmanager
def drafting(
    folder: Path, tables: Mapping[str, pl.DataFrame], info: Mapping[str, Any], created: datetime
) -> Iterator[Version]:
    """A whole version under a name that no reader opens. It is removed unless the block shelves it."""
    version = new_id(created)
    draft = folder / "versions" / (UNFINISHED + version)
    try:
        draft.mkdir(parents=True)
        _remove_abandoned(draft.parent)
        _write_version(draft, tables, info, created)
        yield Version(dict(tables), msgspec.json.decode(as_json(info)), version, created, folder)
    except OSError as error:
        raise ModelError(
            f"Cannot write the model to {folder} ({error.strerror or error}); "
            "fix that and try again. Any earlier model there is unchanged."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def shelve(folder: Path, version: str) -> None:
    """Turn a draft into a kept version."""
    versions = folder / "versions"
    (versions / (UNFINISHED + version)).rename(versions / version)
    sync_folder(versions)


def point_to(folder: Path, version: str) -> None:
    with replacing(folder / "CURRENT") as file:
        file.write(f"{version}\n".encode())


def version_ids(folder: Folder) -> list[str]:
    """The kept versions, newest first. An id tells only the second; the manifest tells the rest."""

    def age(home: Path) -> tuple[str, int, str]:
        try:
            microsecond = _read_manifest(Path(folder), home).created.microsecond
        except (OSError, ModelError):
            microsecond = 0
        return home.name.partition("-")[0], microsecond, home.name

    homes = [home for home in Path(folder, "versions").glob("*") if VERSION_ID.fullmatch(home.name)]
    return [home.name for home in sorted(homes, key=age, reverse=True)]


def current_id(folder: Folder) -> str:
    """The id of the published version."""
    try:
        version = Path(folder, "CURRENT").read_text("ascii", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"There is no model in {folder}; make one with `basket build FILE -o DIR`, and give that DIR."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder} ({error.strerror}).") from None
    if not VERSION_ID.fullmatch(version):
        raise _damaged(Path(folder), "CURRENT names no version")
    return version


def open_version(folder: Folder, version: str | None = None, unpack_to: Path | None = None) -> Version:
    """Open a version, by default the current one, after checking every file of it.

    Tables are read on first use. With `unpack_to` they are unpacked there and memory-mapped instead, so
    that all processes which name the same place share one copy.
    """
    version = version or current_id(folder)
    folder = Path(folder).absolute()
    home = folder / "versions" / version
    try:
        manifest = _read_manifest(folder, home)
        files = {name: home / f"{name}.parquet" for name in manifest.tables}
        expected = {home / "info.json": manifest.info} | {files[n]: manifest.tables[n] for n in files}
        for path, checksum in expected.items():
            if _checksum(path) != checksum:
                raise _damaged(folder, f"{path.name} has changed since it was written")
        info = msgspec.json.decode((home / "info.json").read_bytes())
    except FileNotFoundError as error:
        raise _damaged(folder, f"{Path(error.filename).name} of version {version} is missing") from None
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder} ({error.strerror}).") from None
    tables = StoredTables(files) if unpack_to is None else mapped_tables(files, unpack_to / version)
    return Version(tables, info, version, manifest.created, folder)


def _stranger(folder: Path) -> str | None:
    """The name of something in the folder that no build put there."""
    for path in sorted(folder.iterdir()):
        if not _is_ours(path):
            return path.name
    return None


def _is_ours(path: Path) -> bool:
    if path.name == "versions" and path.is_dir():
        return all(VERSION_ID.fullmatch(entry.name) or _is_litter(entry) for entry in path.iterdir())
    if path.name in ("CURRENT", "state", "runs", *LOCKS):
        return (path.parent / "versions").is_dir()
    return _is_litter(path)


def _is_litter(path: Path) -> bool:
    return path.name in _HARMLESS or path.name.startswith(UNFINISHED)


def _remove_abandoned(versions: Path) -> None:
    """Clear away what killed builds left. A younger draft may belong to a build that still runs."""
    for draft in versions.glob(UNFINISHED + "*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(draft)


def _write_version(
    home: Path, tables: Mapping[str, pl.DataFrame], info: Mapping[str, Any], created: datetime
) -> None:
    checksums = {}
    for name, table in tables.items():
        if not _TABLE_NAME.fullmatch(name):
            raise ModelError(f"A table cannot be named {name!r}; use small letters, digits and _ . - alone.")
        with durable(home / f"{name}.parquet") as file:
            write_parquet(table, file)
        checksums[name] = _checksum(home / f"{name}.parquet")
    with durable(home / "info.json") as file:
        file.write(as_json(info))
    with durable(home / "manifest.json") as file:
        file.write(as_json(_Manifest(FORMAT, created, _checksum(home / "info.json"), checksums)))
    sync_folder(home)


def _read_manifest(folder: Path, home: Path) -> _Manifest:
    text = (home / "manifest.json").read_bytes()
    try:
        if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
            raise ModelError(
                f"The model in {folder} has format {found}, and this release reads up to {FORMAT}; "
                "upgrade basket, or build the model again."
            )
        manifest = msgspec.json.decode(text, type=_Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise _damaged(folder, "manifest.json cannot be understood") from None
    if not all(map(_TABLE_NAME.fullmatch, manifest.tables)):
        raise _damaged(folder, "manifest.json names a file that is no table")
    return manifest


def as_json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain)) + b"\n"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"The model in {folder} is damaged ({cause}); build it again, or roll back.")
