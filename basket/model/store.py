"""The model folder: immutable versions of named tables, and a pointer to the published one.

    CURRENT          the id of the published version
    versions/<id>/   see `store_format.py`
    state/           see `state.py` and `erasures.py`; builds never touch it
    runs/<id>.json   the record of each job

A version is written under another name, renamed once whole, and only then named in CURRENT. So a build
that dies at any step changes nothing that a reader sees.
"""

import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import polars as pl

from basket.errors import ModelError
from basket.guard import check_outside_models
from basket.model.store_files import UNFINISHED, patiently, replacing, sync_folder
from basket.model.store_format import Version, as_json, read_manifest, read_version, write_version
from basket.model.store_locks import LOCKS, changing
from basket.model.store_tables import damaged
from basket.ranking.info import Info
from basket.settings.model_folder import VERSION_ID

Folder = str | os.PathLike[str]

_HARMLESS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep", ".gitignore"}
_ABANDONED_AFTER_SECONDS = 24 * 3600


def new_id(created: datetime) -> str:
    return f"{created:%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"


def check_writable(folder: Folder) -> None:
    """Refuse a folder that holds anything but a model, or that cannot be written. Changes nothing."""
    check_outside_models(folder := Path(folder))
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


def publish(folder: Folder, tables: Mapping[str, pl.DataFrame], info: Info) -> Version:
    """Store a new version, and make it the current one."""
    with publishing(folder, tables, info) as version:
        return version


@contextmanager
def publishing(folder: Folder, tables: Mapping[str, pl.DataFrame], info: Info) -> Iterator[Version]:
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
    folder: Path, tables: Mapping[str, pl.DataFrame], info: Info, created: datetime
) -> Iterator[Version]:
    """A whole version under a name that no reader opens. It is removed unless the block shelves it."""
    version = new_id(created)
    draft = folder / "versions" / (UNFINISHED + version)
    try:
        draft.mkdir(parents=True)
        _remove_abandoned(draft.parent)
        write_version(draft, tables, info, created)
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
    patiently((versions / (UNFINISHED + version)).rename, versions / version)
    sync_folder(versions)


def point_to(folder: Path, version: str) -> None:
    with replacing(folder / "CURRENT") as file:
        file.write(f"{version}\n".encode())


def version_ids(folder: Folder) -> list[str]:
    """The kept versions, newest first. An id tells only the second; the manifest tells the rest."""

    def age(home: Path) -> tuple[str, int, str]:
        try:
            microsecond = read_manifest(home).created.microsecond
        except (OSError, ModelError):
            microsecond = 0
        return home.name.partition("-")[0], microsecond, home.name

    homes = [home for home in Path(folder, "versions").glob("*") if VERSION_ID.fullmatch(home.name)]
    return [home.name for home in sorted(homes, key=age, reverse=True)]


def current_id(folder: Folder) -> str:
    """The id of the published version."""
    try:
        version = patiently(Path(folder, "CURRENT").read_text, "ascii", "replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"There is no model in {folder}; make one with `basket build FILE -o DIR`, and give that DIR."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read the model in {folder} ({error.strerror}).") from None
    if not VERSION_ID.fullmatch(version):
        raise damaged(Path(folder), "CURRENT names no version")
    return version


def open_version(
    folder: Folder, version: str | None = None, unpack_to: Path | None = None, *, quick: bool = False
) -> Version:
    """Open a version, by default the current one, after checking every file of it.

    Tables are read on first use, and `quick` puts off the check of a large one until then. With `unpack_to`,
    those that lookups use are unpacked there and memory-mapped, so that all processes which name the same
    place share one copy.
    """
    version = version or current_id(folder)
    return read_version(Path(folder).absolute() / "versions" / version, unpack_to, quick)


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
