"""JSON and JSON Lines."""

import io
import re
from typing import Any

import msgspec
import numpy as np
import polars as pl

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sources.text_file import TextFile
from basket.ingest.table import Table, as_text, check_width
from basket.native.collector import collector_paused

MAX_NESTING = 32

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def is_json(head: str) -> bool:
    """Also below a stray first line, so that the parser refuses it and no record is taken for a basket."""
    starts = re.match(r'\s*(\{\s*["}]|\[\s*([\[{]|\]\s*$))', head)
    return bool(starts or re.match(r'(?:(?:#|//).*\n)+\s*\[?\s*\{\s*"', head))


def json_table(text: TextFile) -> Table:
    data = text.whole().read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
    _check_nesting(data, text.name)
    if not _is_one_object_a_line(data):
        with collector_paused():
            data = msgspec.json.Encoder().encode_lines(_records(data, text.name))
    if not data:
        raise InputError(f"{text.name} holds no orders; check the export.")
    try:
        rows = pl.read_ndjson(io.BytesIO(data), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        _records(data, text.name)  # names the place where the syntax breaks
        raise
    texts = rows.lazy().cast({name: as_text(dtype) for name, dtype in rows.schema.items()})
    return Table.of(text.name, texts).noting(format="JSON")


def _check_nesting(data: bytes, name: str) -> None:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    codes = np.frombuffer(marks, np.uint8)
    in_text = np.logical_xor.accumulate(codes == ord('"'))
    brackets = codes[~in_text & (codes != ord('"'))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(f"{name} is nested more than {MAX_NESTING} deep; export the orders alone.")


def _is_one_object_a_line(data: bytes) -> bool:
    return data.startswith(b"{") and data[: data.find(b"\n") + 1].rstrip().endswith(b"}")


def _records(data: bytes, name: str) -> list[dict[str, Any]]:
    try:
        several = re.match(rb"[^\n]*[}\]]\s*\n\s*[{\[]", data) is not None
        document = msgspec.json.Decoder().decode_lines(data) if several else msgspec.json.decode(data)
    except msgspec.DecodeError as error:
        raise InputError(f"{name} is not valid JSON ({error}); mend it, or export it again.") from None
    document = _unwrapped(document)
    if isinstance(document, dict) and len(document) > 1 and _is_keyed_by_order(document):
        document = [
            {"order id": key} | (value if isinstance(value, dict) else {"items": value})
            for key, value in document.items()
        ]
    rows = document if isinstance(document, list) else [document]
    records = [row if isinstance(row, dict) else {"items": row} for row in rows]
    check_width(name, len({key for record in records for key in record}))
    return records


def _unwrapped(document: Any) -> Any:
    """An API wraps its list of records, as in `{"data": {"orders": [...]}, "page": 1}`."""
    if not isinstance(document, dict) or _is_keyed_by_order(document):
        return document
    if headers.fitting([key for key, value in document.items() if isinstance(value, str | int)], "order"):
        return document  # one order
    lists = [inner for value in document.values() if isinstance(inner := _unwrapped(value), list)]
    return max(
        (each for each in lists if each and isinstance(each[0], dict | list)), key=len, default=document
    )


def _is_keyed_by_order(document: dict[str, Any]) -> bool:
    return all(isinstance(value, list | dict) and re.search(r"\d", key) for key, value in document.items())
