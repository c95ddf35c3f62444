"""Records of any make, as JSON and Python's dicts have them, brought to a form that columns can hold."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.table import check_width

Record = dict[Any, Any]

MAX_NESTING = 32

_MANY_KEYS = 100
_RARE = 50
"""A key is rare if fewer than one row in so many has it."""
_MOST_BLANKS = 20_000_000
_LISTS_ITEMS = {"product", "sku", "line", "order", "quantity", "sale"}


class Evener:
    """Each key becomes a column with a cell in every row, so keys that are data would fill the memory.

    Those that name products become a list of lines, and other rare ones are left out. A field gets one type.
    The records that are handed in are never changed: where nothing needs mending, the same list comes back.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self._blanks = 0

    def even(self, records: list[Record]) -> tuple[list[Record], pl.Struct]:
        """The records, and the type under which polars reads them from JSON; an `Object` is of no use."""
        keys = Counter(chain.from_iterable(records))
        if _are_scattered(keys, len(records)) and not _offers_items(records, keys):
            records = _with_items_apart(records, keys)
        return self._records(records, (), len(records))

    def _column(self, values: list[Any], path: tuple[str, ...], rows: int) -> tuple[list[Any], Any]:
        if len(path) > MAX_NESTING:
            raise too_deep(self.name)
        kinds = set(map(type, values)) - {NoneType}
        if len(kinds) > 1 and _are_jumbled(values):
            values = _of_one_kind(values)
            kinds = set(map(type, values)) - {NoneType}
        if kinds == {list}:
            flat = list(chain.from_iterable(filter(None, values)))
            even, dtype = self._column(flat, (*path, ""), len(flat))
            if even is not flat:
                rest = iter(even)
                values = [value and list(islice(rest, len(value))) for value in values]
            return values, pl.List(dtype)
        if kinds == {dict}:
            records = list(filter(None, values))
            even, dtype = self._records(records, path, rows)
            if even is not records:
                rest = iter(even)
                values = [next(rest) if value else None for value in values]
            return values, dtype
        return values, pl.Null if not kinds else pl.Float64 if kinds - {int} == {float} else pl.String

    def _records(self, records: list[Record], path: tuple[str, ...], rows: int) -> tuple[list[Record], Any]:
        keys = Counter(chain.from_iterable(records))
        if _are_scattered(keys, rows):
            keys = Counter({key: n for key, n in keys.items() if n * _RARE >= rows or _has_role(key)})
            records = [{key: record[key] for key in record if key in keys} for record in records]
            place = ".".join(filter(None, path)) or "the records"
            self.notes.append(f"The keys of {place} differ from row to row, so the rare ones are left out.")
        check_width(self.name, len(keys))
        self._blanks += rows * len(keys) - _RARE * keys.total()
        if self._blanks > _MOST_BLANKS:
            raise InputError(f"{self.name} has other keys in nearly every record; export the orders alone.")
        fields, mended = {}, {}
        for key in keys:
            given = values = list(map(dict.get, records, repeat(key)))
            if "key" in keys and str(key).endswith("value") and _are_jumbled(values):
                fields[str(key)] = pl.Object  # a plugin's metadata, which may be anything
                continue
            if _maps_items(key, values, records, keys):
                values = [_as_lines(value) if isinstance(value, dict) else value for value in values]
            values, fields[str(key)] = self._column(values, (*path, str(key)), rows)
            if values is not given:
                mended[key] = values
        if mended:
            changes = (dict(zip(mended, row, strict=True)) for row in zip(*mended.values(), strict=True))
            records = [record | change for record, change in zip(records, changes, strict=True)]
        return records, pl.Struct(fields)


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {MAX_NESTING} deep; export the orders alone.")


def names_item(keys: Iterable[Any]) -> bool:
    """Whether a record with these keys says which product it is of."""
    names = list(map(str, keys))
    return any(headers.fitting(names, role, headers.PARTIAL) for role in ("item", "name"))


def are_products(keys: Counter[Any]) -> bool:
    """Whether most keys are no names of fields. A `book` or a `ticket` may be sold."""
    meanings = ((headers.meaning(str(key)), count) for key, count in keys.most_common(20))
    fields = (count for found, count in meanings if found.whole and found.concepts - {"product", "order"})
    return 2 * sum(fields) < keys.total()


def _are_scattered(keys: Counter[Any], rows: int) -> bool:
    return len(keys) > _MANY_KEYS and len(keys) * rows > 10 * keys.total()


def _has_role(key: Any) -> bool:
    return not re.search(r"\d", str(key)) and bool(headers.roles_of(str(key)))


def _offers_items(records: list[Record], keys: Counter[Any], beside: Any = None) -> bool:
    """Whether a usual field other than `beside` names or holds the products."""
    usual = [key for key, count in keys.items() if 2 * count > len(records) and key != beside]
    nested = (key for key in usual if any(isinstance(r.get(key), list | dict) for r in records[:100]))
    named = (key for key in usual if headers.meaning(str(key)).concepts == {"product"})
    return names_item(usual) or any(map(lists_items, nested)) or any(named)


def lists_items(key: Any) -> bool:
    """Whether a field of this name may hold an order's products."""
    concepts, whole = headers.meaning(str(key))
    return whole and concepts <= _LISTS_ITEMS


def _with_items_apart(records: list[Record], keys: Counter[Any]) -> list[Record]:
    """In `{"order": 1, "milk": 2, "tea": 1}`, the products stand among the order's fields."""
    texts = {key for record in records for key, value in record.items() if not _is_count(value)}
    own = {key for key, n in keys.items() if key in texts or (2 * n > len(records) and _has_role(key))}
    if len(own) > _MANY_KEYS:
        return records
    return [
        {key: record[key] for key in record if key in own}
        | {"items": _as_lines({key: record[key] for key in record if key not in own})}
        for record in records
    ]


def _maps_items(key: Any, values: list[Any], records: list[Record], siblings: Counter[Any]) -> bool:
    """`"items": {"MUG": 2}` and `"items": {"MUG": {"qty": 2}}` have products for keys."""
    if dict not in map(type, values):
        return False
    maps = [value for value in values if isinstance(value, dict) and value]
    inside = [value for each in maps[:100] for value in each.values()]
    if not maps or not (all(map(_is_count, inside)) or all(isinstance(value, dict) for value in inside)):
        return False
    keys = Counter(chain.from_iterable(maps))
    are_several = keys.total() < len(keys) * len(maps) or str(key).endswith("s")
    if not are_several or not are_products(keys) or _offers_items(records, siblings, beside=key):
        return False
    return lists_items(key) or (_are_scattered(keys, len(maps)) and 2 * len(keys) <= keys.total())


def _is_count(value: Any) -> bool:
    return isinstance(value, int | float | None) or bool(re.fullmatch(r"-?\d+(\.\d+)?", str(value)))


def _as_lines(items: Record) -> list[Record]:
    return [
        (value if names_item(value) else {"sku": key} | value)
        if isinstance(value, dict)
        else {"sku": key, "quantity": int(value) if isinstance(value, bool) else value}
        for key, value in items.items()
        if value is not None
    ]


def _are_jumbled(values: list[Any]) -> bool:
    kinds = set(map(type, values)) - {NoneType}
    return len(kinds) > 1 and bool(kinds & {dict, list}) and kinds <= {dict, list, str, int, float, bool}


def _of_one_kind(values: list[Any]) -> list[Any]:
    """APIs write one line without its list, an id in place of its record, and "" or [] for no record."""
    filled = [value if value and value == value else None for value in values]  # NaN differs from itself
    kinds = set(map(type, filled))
    if list in kinds:
        return [value if isinstance(value, list | None) else [value] for value in filled]
    if dict in kinds:
        return [value if isinstance(value, dict | None) else {"id": value} for value in filled]
    return [None if isinstance(value, list | dict) else value for value in values]
