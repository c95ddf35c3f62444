"""A sheet is loaded as one rectangle, so a single cell far from the others would fill the memory."""

import io
import re
import zipfile
from collections.abc import Iterable
from itertools import pairwise
from xml.etree import ElementTree

from basket.errors import InputError

_FEW_CELLS = 4_000_000
"""So many cost about 200 MB. A sheet may have as many more as its XML has bytes."""
_FEW_STRAYS = 50
_ROW_GAP, _COLUMN_GAP = 1000, 50
_FILLED = re.compile(rb'<(\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</(?:\w+:)?c>', re.DOTALL)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def without_strays(data: bytes, name: str) -> tuple[bytes, list[str]]:
    """The workbook, and the cells that were taken out of it."""
    if not data.startswith(b"PK"):  # an xls sheet has 256 columns at most
        return data, []
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        mended, strays = {}, []
        for member in book.namelist():
            if member == "content.xml":
                _check_ods(book.read(member), name)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", member) and _may_be_vast(xml := book.read(member)):
                mended[member], cells = _trimmed(xml, name)
                strays += cells
        if not strays:
            return data, []
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as trimmed:
            for member in book.namelist():
                trimmed.writestr(member, mended.get(member) or book.read(member))
    return copy.getvalue(), strays


def _may_be_vast(xml: bytes) -> bool:
    """A quick bound: rows stand in order, and few sheets go past column Z."""
    last = re.match(rb' r="[A-Z]*(\d+)', xml[xml.rfind(b' r="') :][:20])
    columns = max(map(_column_number, {b"Z", *re.findall(rb' r="([A-Z][A-Z]+)', xml)}))
    return last is not None and int(last[1]) * columns > _FEW_CELLS + len(xml)


def _trimmed(xml: bytes, name: str) -> tuple[bytes, list[str]]:
    cells = {(int(cell[3]), _column_number(cell[2])) for cell in _FILLED.finditer(xml)}
    if _area(cells) <= _FEW_CELLS + len(xml):
        return xml, []
    last_row = _before_gap((row for row, _ in cells), _ROW_GAP)
    last_column = _before_gap((column for _, column in cells), _COLUMN_GAP)
    strays = {(row, column) for row, column in cells if row > last_row or column > last_column}
    if len(strays) > min(_FEW_STRAYS, len(cells) / 2) or _area(cells - strays) > _FEW_CELLS + len(xml):
        raise _too_vast(name, max(cells, key=lambda cell: cell[0] * cell[1]))
    kept = _FILLED.sub(lambda cell: cell[0] * ((int(cell[3]), _column_number(cell[2])) not in strays), xml)
    return kept, [_reference(*cell) for cell in sorted(strays)]


def _check_ods(xml: bytes, name: str) -> None:
    """ODS counts its blank rows and cells. Only a long run of them before a value needs a closer look."""
    blank_cells = rb'columns-repeated="\d{3,}"[^>]*/>\s*<table:table-cell [^>]*value-type'
    sheets = (
        re.split(rb'rows-repeated="\d{4,}"', sheet, maxsplit=1) for sheet in xml.split(b"</table:table>")
    )
    if not re.search(blank_cells, xml) and not any(
        b"value-type" in rest for _, *more in sheets for rest in more
    ):
        return
    row, column, corner = 0, 0, (0, 0)
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("table-cell"):
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if len(element) or any(key.endswith("value-type") for key in element.attrib):
                corner = (row + 1, max(corner[1], column))
                if corner[0] * corner[1] > _FEW_CELLS + len(xml):
                    raise _too_vast(name, (row + 1, column))
        elif element.tag == f"{_TABLE}table-row":
            row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            element.clear()
        elif element.tag == f"{_TABLE}table":
            row, corner = 0, (0, 0)


def _area(cells: set[tuple[int, int]]) -> int:
    if not cells:
        return 0
    rows, columns = zip(*cells, strict=True)
    return int((max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1))


def _before_gap(numbers: Iterable[int], gap: int) -> int:
    used = sorted(set(numbers))
    return next((one for one, other in pairwise(used) if other - one > gap), used[-1])


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _reference(row: int, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"


def _too_vast(name: str, cell: tuple[int, int]) -> InputError:
    return InputError(
        f"{name} has cells as far off as {_reference(*cell)}, with little between; "
        "delete them, or save it as CSV."
    )
