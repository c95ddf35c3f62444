"""Each product's part of a reply, encoded once."""

from collections.abc import Sequence
from typing import Any

import msgspec

from basket.model import Model
from basket.ranking.tables import picker

Shown = tuple[str, ...]
"""The names of the fields that go out."""

_MOST_BYTES = 16 << 20
_OVERHEAD_BYTES = 100  # of a product's two objects
_SLOT_BYTES, _SPARE_LISTS = 8, 4


class ProductJson:
    """For one model under one merchandising. When it outgrows its room, it starts afresh."""

    def __init__(self, model: Model) -> None:
        self._model, self._products = model, model.version.tables["catalogue"].height
        self._encoded: dict[Shown, list[Any]] = {}
        self._bytes = 0
        self.usual_fields: dict[bool, Shown] = {}
        """Whether the caller has the key -> what goes out unless fields are named."""

    def of(self, codes: list[int], fields: Shown) -> Sequence[msgspec.Raw]:
        """Values for the key `id` that run on through the fields, such as `"A-1","name":"Tea"`."""
        if (encoded := self._encoded.get(fields)) and all(found := picker(codes)(encoded)):
            return found
        if self._bytes > _MOST_BYTES + _SPARE_LISTS * _SLOT_BYTES * self._products:
            self._encoded, self._bytes, encoded = {}, 0, None
        if encoded is None:
            encoded = self._encoded[fields] = [None] * self._products
            self._bytes += _SLOT_BYTES * self._products + _OVERHEAD_BYTES * (1 + len(fields))
        missing = [code for code in codes if encoded[code] is None]
        for code, product in zip(missing, products(self._model, missing, fields), strict=True):
            text = msgspec.json.encode(product)[len('{"id":') : -1]
            encoded[code] = msgspec.Raw(text)
            self._bytes += len(text) + _OVERHEAD_BYTES
        return picker(codes)(encoded)


def products(model: Model, rows: Sequence[int], fields: Sequence[str]) -> list[Any]:
    """The id and fields of each catalogue row."""
    columns = model.field_values(("item", *fields), rows)
    return [dict(zip(("id", *fields), values, strict=True)) for values in zip(*columns, strict=True)]
