"""What a shop changes without a rebuild. It lives in the model folder's `state/`, and outlasts every build.

Ids are text here, and need not be in the model: an item may be blocked before its first sale.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import msgspec
from msgspec.structs import replace

from basket.errors import ModelError, SettingError
from basket.model.store import Folder, current_id
from basket.model.store_files import replacing

T = TypeVar("T")


class Merchandising(msgspec.Struct, frozen=True, kw_only=True):
    """Stock, prices, blocks and pins. Each method returns a changed copy."""

    out_of_stock: frozenset[str] = frozenset()
    prices: dict[str, float] = {}
    """Current prices, which take the place of those seen in the orders."""
    blocked: frozenset[str] = frozenset()
    """Never recommended."""
    blocked_pairs: frozenset[tuple[str, str]] = frozenset()
    """Never recommended for each other."""
    pins: dict[str, tuple[str, ...]] = {}
    """Item -> what leads the recommendations for it."""
    pinned_everywhere: tuple[str, ...] = ()
    """What leads every list, after an item's own pins. Bundles are left alone."""

    def with_stock(self, in_stock: Mapping[str, bool]) -> Self:
        """Items that are not named stay as they are."""
        gone = {item for item, available in in_stock.items() if not available}
        return replace(self, out_of_stock=self.out_of_stock.difference(in_stock) | gone)

    def with_prices(self, prices: Mapping[str, float | None]) -> Self:
        """None goes back to the price seen in the orders."""
        for item, price in prices.items():
            if price is not None and not 0 <= price < 1e15:
                raise SettingError(f"The price of {item!r} is {price}; give an amount of 0 or more.")
        merged = {**self.prices, **prices}
        return replace(self, prices={item: price for item, price in merged.items() if price is not None})

    def with_blocks(self, items: Iterable[str] = (), pairs: Iterable[tuple[str, str]] = ()) -> Self:
        return replace(
            self, blocked=self.blocked.union(items), blocked_pairs=self.blocked_pairs | _unordered(pairs)
        )

    def without_blocks(self, items: Iterable[str] = (), pairs: Iterable[tuple[str, str]] = ()) -> Self:
        return replace(
            self, blocked=self.blocked.difference(items), blocked_pairs=self.blocked_pairs - _unordered(pairs)
        )

    def with_pins(self, pins: Mapping[str, Iterable[str]]) -> Self:
        """Replace the pins of these items."""
        merged = self.pins | {item: tuple(dict.fromkeys(pinned)) for item, pinned in pins.items()}
        return replace(self, pins={item: pinned for item, pinned in merged.items() if pinned})

    def with_pinned_everywhere(self, pinned: Iterable[str]) -> Self:
        return replace(self, pinned_everywhere=tuple(dict.fromkeys(pinned)))

    def totals(self) -> dict[str, int]:
        """Field -> its number of entries."""
        return {name: len(getattr(self, name)) for name in self.__struct_fields__}


def _unordered(pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(min(pair), max(pair)) for pair in pairs}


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
            return msgspec.json.decode(self._path.read_bytes(), type=self._kind)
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
