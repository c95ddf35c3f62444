"""JSON and JSON Lines."""

import io
import json
import re
from contextlib import suppress
from types import GenericAlias, NoneType
from typing import Any

import msgspec
import numpy as np
import polars as pl

from basket.errors import InputError
from basket.ingest.sources.records import MAX_NESTING, Evener, too_deep
from basket.ingest.sources.responses import PARENT, are_pages, records_of
from basket.ingest.sources.text_file import TextFile
from basket.ingest.table import SourceTable, as_text
from basket.jit.collector import collector_paused

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_NEXT = re.compile(r"\S")
_LISTS = re.compile(r'\s*\[(?:\s*(?:"[^"\n]*"|\d++)\s*,?)++\]\s*\n\s*\[')
"""JSON Lines, of which each is a list of items."""
_BLOCK = 1 << 18
_SPARE_FIELDS = 200


def is_json(head: str) -> bool:
    """Also below a stray first line, so that the parser refuses it and no record is taken for a basket."""
    starts = re.match(r'\s*(\{\s*["}]|\[\s*([\[{]|\]\s*$))', head)
    starts = starts or _LISTS.match(head)
    return bool(starts or re.match(r'(?:(?:#|//).*\n)+\s*\[?\s*\{\s*"', head))


def json_table(text: TextFile) -> SourceTable:
    data = _utf8(text).removeprefix(b"\xef\xbb\xbf").strip()
    _check_nesting(data, text.name)
    evener = Evener(text.name)
    with collector_paused():
        dtype = _type_of_lines(data, text.name) if _is_one_object_a_line(data) else None
        if dtype is None:
            records = records_of(_decoded(data, text.name), text.name)
            data = msgspec.json.Encoder().encode_lines(records)
            if (dtype := _type_of_lines(data, text.name)) is None:
                records, dtype = evener.even(records)
                data = msgspec.json.Encoder().encode_lines(records)
            del records
    if not dtype.fields:
        raise InputError(f"{text.name} holds no orders; check the export.")
    rows = pl.read_ndjson(io.BytesIO(data), schema=_without_objects(dtype).to_schema())
    texts = rows.lazy().cast({name: as_text(dtype) for name, dtype in rows.schema.items()})
    return SourceTable.of(text.name, texts).noting(*evener.notes, format="JSON")


def _utf8(text: TextFile) -> bytes:
    if text.is_plain:
        with suppress(UnicodeError):
            data = text.path.read_bytes()
            data.decode()
            return data
    return text.whole().read_bytes()


def _check_nesting(data: bytes, name: str) -> None:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    codes = np.frombuffer(marks, np.uint8)
    in_text = np.logical_xor.accumulate(codes == ord('"'))
    brackets = codes[~in_text & (codes != ord('"'))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise too_deep(name)


def _is_one_object_a_line(data: bytes) -> bool:
    return data.startswith(b"{") and data[: data.find(b"\n") + 1].rstrip().endswith(b"}")


def _type_of_lines(data: bytes, name: str) -> Any:
    """The type of JSON Lines that can be read as they stand. Only blocks with news are looked into."""
    found, end, widest = pl.Struct({}), 0, 0
    known = msgspec.json.Decoder(_as_python(found))
    while (start := end) < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        with suppress(msgspec.DecodeError):
            known.decode_lines(data[start:end])
            continue
        try:
            records = msgspec.json.Decoder(dict).decode_lines(data[start:end])
        except msgspec.DecodeError:
            return None
        even, dtype = Evener(name).even(records)
        found, widest = _union(found, dtype), max(widest, _width(dtype))
        if even is not records or found is None or _width(found) > widest + _SPARE_FIELDS:
            return None
        if PARENT in dtype.to_schema() or (not start and are_pages(records)):
            return None
        with suppress(ValueError):  # msgspec takes no key with a quote in it
            known = msgspec.json.Decoder(_as_python(found))
    return found


def _as_python(dtype: Any) -> Any:
    """A type under which msgspec refuses any value that `dtype` cannot hold."""
    if isinstance(dtype, pl.Struct):
        keys = {f"field_{n}": field.name for n, field in enumerate(dtype.fields)}
        types = (
            Any if field.dtype == pl.Object else _as_python(field.dtype) | None for field in dtype.fields
        )
        fields = [(name, kind, None) for name, kind in zip(keys, types, strict=True)]
        return msgspec.defstruct("Record", fields, rename=keys, forbid_unknown_fields=True, gc=False)
    if isinstance(dtype, pl.List):
        return GenericAlias(list, _as_python(dtype.inner) | None)
    return NoneType if dtype == pl.Null else float if dtype == pl.Float64 else str | int | float | bool


def _union(one: Any, other: Any) -> Any:
    """The type that holds the values of both, if there is one."""
    if pl.Object in (one, other):
        return pl.Object
    if one == pl.Null or other == pl.Null:
        return other if one == pl.Null else one
    if one == pl.List and other == pl.List:
        inner = _union(one.inner, other.inner)
        return None if inner is None else pl.List(inner)
    if one == pl.Struct and other == pl.Struct:
        first, second = one.to_schema(), other.to_schema()
        fields = {key: _union(first.get(key, pl.Null), second.get(key, pl.Null)) for key in first | second}
        return None if any(dtype is None for dtype in fields.values()) else pl.Struct(fields)
    return None if one.is_nested() or other.is_nested() else one if one == other else pl.String


def _without_objects(dtype: Any) -> Any:
    if isinstance(dtype, pl.Struct):
        return pl.Struct({f.name: _without_objects(f.dtype) for f in dtype.fields if f.dtype != pl.Object})
    return pl.List(_without_objects(dtype.inner)) if isinstance(dtype, pl.List) else dtype


def _width(dtype: Any) -> int:
    if isinstance(dtype, pl.Struct):
        return sum(_width(field.dtype) for field in dtype.fields)
    return _width(dtype.inner) if isinstance(dtype, pl.List) else 1


def _decoded(data: bytes, name: str) -> Any:
    try:
        end = max(data.find(b"\n"), 0)
        several = data[:end].rstrip().endswith((b"}", b"]")) and re.compile(rb"\s*[{\[]").match(data, end)
        return msgspec.json.Decoder().decode_lines(data) if several else msgspec.json.decode(data)
    except msgspec.DecodeError as error:
        with suppress(ValueError):
            return _one_after_another(data.decode())
        raise InputError(f"{name} is not valid JSON ({error}); mend it, or export it again.") from None


def _one_after_another(text: str) -> list[Any]:
    """Answers that were appended to one file. Python's own parser also takes the NaN that Python writes."""
    decoder, documents, end = json.JSONDecoder(parse_constant=lambda _: None), [], 0
    while start := _NEXT.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        documents.append(document)
    return documents if len(documents) > 1 else documents[0]
