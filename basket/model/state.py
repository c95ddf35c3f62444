"""The model folder's `state/`: what a shop changes without a rebuild. It outlasts every build."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from basket.errors import ModelError
from basket.model.store import Folder, current_id
from basket.model.store_files import patiently, replacing
from basket.ranking.merchandising import Merchandising

T = TypeVar("T")


class StateFile(Generic[T]):
    """One JSON document in `state/`. Writers take turns, and readers always find it whole."""

    def __init__(self, folder: Folder, name: str, kind: type[T]) -> None:
        self._folder = Path(folder)
        self._path = self._folder / "state" / f"{name}.json"
        self._path_text = str(self._path)
        self._kind = kind

    def stamp(self) -> tuple[int, int, int]:
        """It differs after each change, and is cheap enough to ask for in every request."""
        try:
            file = os.stat(self._path_text)  # noqa: PTH116 (quicker than Path.stat)
        except OSError:
            return 0, 0, 0
        return file.st_mtime_ns, file.st_ino, file.st_size

    def read(self) -> T:
        try:
            return msgspec.json.decode(patiently(self._path.read_bytes), type=self._kind)
        except FileNotFoundError:
            return msgspec.json.decode(b"{}", type=self._kind)
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot read {self._path} ({error}); mend the file, or delete it.") from None

    def change(self, edit: Callable[[T], T]) -> T:
        """Store `edit` of the present document, and return it."""
        from filelock import FileLock

        current_id(self._folder)  # a mistyped folder gets an error, not a state of its own
        try:
            self._path.parent.mkdir(exist_ok=True)
            with FileLock(self._path.with_suffix(".lock")):
                changed = edit(self.read())
                self._write(changed)
        except OSError as error:
            raise ModelError(f"Cannot write {self._path} ({error.strerror}); nothing was changed.") from None
        return changed

    def _write(self, document: T) -> None:
        stamp = max(time.time_ns(), self.stamp()[0] + 1000)  # the kernel's own file times tick too slowly
        with replacing(self._path) as file:
            file.write(msgspec.json.format(msgspec.json.encode(document, order="deterministic")) + b"\n")
            file.flush()
            os.utime(file.name, ns=(stamp, stamp))


def merchandising_file(folder: Folder) -> StateFile[Merchandising]:
    return StateFile(folder, "merchandising", Merchandising)


def recommenders_file(folder: Folder) -> StateFile[dict[str, dict[str, Any]]]:
    """Name -> the configuration that was registered under it."""
    return StateFile(folder, "recommenders", dict[str, dict[str, Any]])


def read_merchandising(folder: Folder) -> Merchandising:
    return merchandising_file(folder).read()
