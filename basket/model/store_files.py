"""Write a file so that a reader, even after a crash, finds the old one or the whole new one."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from basket.errors import SettingError
from basket.guard import check_output

UNFINISHED = ".unfinished-"
"""How the name of a file or folder starts while it is being written."""

T = TypeVar("T")

_PAUSES = [0.01 * 2**step for step in range(9)]  # 5 s in all


class InUseError(PermissionError):
    """Windows still refuses after the wait."""


def patiently(call: Callable[..., T], *arguments: Any) -> T:
    """Windows neither replaces an open file nor moves its folder. Readers and virus scanners soon let go."""
    for pause in [*_PAUSES, 0]:
        try:
            return call(*arguments)
        except PermissionError:
            if sys.platform != "win32":
                raise
        time.sleep(pause)
    raise InUseError(errno.EACCES, "it is open in another program, or read-only")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, once the block ends without an error."""
    draft = path.with_name(UNFINISHED + secrets.token_hex(8))
    try:
        with durable(draft) as file:
            if path.is_file():
                draft.chmod(path.stat().st_mode)
            yield file
        patiently(draft.replace, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


@contextmanager
def destination(path: Path) -> Iterator[BinaryIO]:
    """The file to write an export or a report to. Missing folders are made, and a link is followed."""
    check_output(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        raise SettingError(f"Cannot write {path} ({error.strerror or error}); give another place.") from None


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """A new file that is on the disk when the block ends."""
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def discard(folder: Path) -> None:
    """Remove a folder, which is never seen half gone under its own name."""
    patiently(shutil.rmtree, patiently(folder.rename, folder.with_name(UNFINISHED + secrets.token_hex(8))))


def sync_folder(folder: Path) -> None:
    """Put the folder's list of names on the disk. Windows has no call for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
