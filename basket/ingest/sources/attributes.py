"""The files of Weka and Orange, which declare their columns as attributes."""

import csv
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from basket.errors import InputError
from basket.ingest import headers, lexicon
from basket.ingest.sample import ABSENT, is_flag
from basket.ingest.sources import grid
from basket.ingest.sources.text_file import TextFile
from basket.ingest.table import SourceTable, check_width
from basket.settings.reading import ReadSettings

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"(?:\d+\s+)?(?:{_QUOTED})|[{{}}%]|[^,{{}}%\s][^,{{}}%\t]*")
_TYPES = {"discrete", "continuous", "string", "text", "time", "basket"}
_FLAGS = {"class", "meta", "weight", "ignore"}
_PREFIX = re.compile(r"([cimCDTS]{1,3})#(\S.*)")
_CLASSES = {"class", "label", "target", "total"}
_OF_AN_ORDER = {"order", "customer", "time", "store"}
_MOST_CELLS = 50_000_000

Row = dict[int, str]


class Attribute(NamedTuple):
    name: str
    values: tuple[str, ...] = ()
    """What it may hold, if that is declared."""
    is_feature: bool = True
    """Whether it may be an item, as a class or a remark may not."""


def attribute_table(text: TextFile, settings: ReadSettings) -> SourceTable | None:
    """None for a file of another kind."""
    if re.match(r"(?:[ \t]*(?:%.*)?\n)*[ \t]*@(relation|attribute)\s", text.head, re.IGNORECASE):
        return _arff(text, settings).noting(format="ARFF")
    suffixes = PurePath(text.name.lower()).suffixes
    table = _basket_file(text) if ".basket" in suffixes else _tab(text, ".tab" in suffixes, settings)
    return table and table.noting(format="Orange")


def _lines(text: TextFile) -> list[str]:
    return text.whole().read_text(encoding="utf-8-sig").split("\n")


def _arff(text: TextFile, settings: ReadSettings) -> SourceTable:
    lines = (line for line in map(str.strip, _lines(text)) if line and not line.startswith("%"))
    attributes = []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            name, values = _unquoted(found[1]), _values(found[2]) if found[2].startswith("{") else []
            is_text = found[2].lower().startswith(("string", "date"))
            attributes.append(Attribute(name, tuple(values), not is_text and name.lower() not in _CLASSES))
    rows, sparse = [], []
    for line in lines:
        cells = _values(line)
        pairs = [re.fullmatch(r"(\d{1,9})\s+(.*)", cell) for cell in cells] if line.startswith("{") else None
        if pairs is None and len(cells) == len(attributes):
            rows.append({n: cell for n, cell in enumerate(cells) if cell != "?"})
        elif pairs is not None and all(pair and int(pair[1]) < len(attributes) for pair in pairs):
            sparse.append({int(pair[1]): _unquoted(pair[2]) for pair in pairs if pair})
            rows.append(sparse[-1])
        else:
            raise InputError(
                f"{text.name} has a row that does not fit its {len(attributes)} attributes "
                f"({line[:60]}); mend that row."
            )
    _fill_in(sparse, attributes)
    return _table(text.name, attributes, rows, settings, counts=bool(sparse))


def _values(line: str) -> list[str]:
    """The values of a row or of braces, without the weight or remark that may follow."""
    if not re.search(r"""['"{%\t]""", line):
        return [cell.strip() for cell in line.split(",")]
    values = []
    for token in _TOKEN.findall(line.removeprefix("{")):
        if token in ("{", "}", "%"):
            break
        values.append(_unquoted(token.strip()))
    return values


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if re.fullmatch(_QUOTED, token) else token


def _fill_in(sparse: list[Row], attributes: list[Attribute]) -> None:
    """A sparse row leaves out each attribute's first value, and Weka never writes that one.

    In a file that does write a first value of `t`, what is left out was not bought.
    """
    firsts = {
        n: each.values[0] for n, each in enumerate(attributes) if each.values and _is_held(each.values[0])
    }
    if any(
        is_flag(value) and firsts.get(n) == value for row in sparse for n, value in row.items()
    ) or not any(
        value == "?" or (n in firsts and is_flag(value)) for row in sparse for n, value in row.items()
    ):
        firsts = {n: value for n, value in firsts.items() if not is_flag(value)}
    for row in sparse:
        row.update({n: value for n, value in firsts.items() if n not in row})


def _tab(text: TextFile, is_named: bool, settings: ReadSettings) -> SourceTable | None:
    """Orange gives types and flags in two more rows, or before each name, as in `mD#store`."""
    top = [*text.head.split("\n", 3)[:3], "", ""][:3]
    separator = "\t" if "\t" in top[0] or is_named else ","
    names, types, flags = ([cell.strip() for cell in line.split(separator)] for line in top)
    prefixes = [_PREFIX.fullmatch(name) for name in names]
    if sum(map(bool, prefixes)) > (not is_named):
        names = [found[2] if found else name for found, name in zip(prefixes, names, strict=True)]
        marks, types, start = [set(found[1] if found else "") for found in prefixes], [], 1
    elif _are_declarations(types, flags, is_named) and len(flags) <= len(names) >= len(types):
        marks, start = [{word[0] for word in cell.split() if "=" not in word} for cell in flags], 3
    else:
        return None
    marks += [set()] * (len(names) - len(marks))
    used = [n for n in range(len(names)) if marks[n].isdisjoint("iw")]
    try:
        cells = [row for row in csv.reader(_lines(text)[start:], delimiter=separator) if row]
    except csv.Error as error:
        raise InputError(f"{text.name} cannot be read ({error}); save it again from Orange.") from None
    if "basket" in types:
        place = types.index("basket")
        return _counted(text.name, ("".join(row[place : place + 1]).split() for row in cells))
    rows = [
        {
            k: cell
            for k, n in enumerate(used)
            if n < len(row) and (cell := row[n].strip()) not in ("", "?", "~")
        }
        for row in cells
    ]
    attributes = [Attribute(names[n], is_feature=marks[n].isdisjoint("cm")) for n in used]
    return _table(text.name, attributes, rows, settings, counts=False)


def _are_declarations(types: list[str], flags: list[str], is_named: bool) -> bool:
    """Single letters may as well be items, unless the file's name or a blank row tells."""
    words = {word for cell in flags for word in cell.split() if "=" not in word}
    if not words <= _FLAGS | set("cmwi") or not all(t in _TYPES or t in "dcst" or " " in t for t in types):
        return False
    declared = not _TYPES.isdisjoint(types) or not {"d", "c"}.isdisjoint(types)
    return (is_named and any(types)) or (
        declared and bool(words & _FLAGS or not words or set(types) & _TYPES)
    )


def _basket_file(text: TextFile) -> SourceTable:
    """`milk=2, tea`. Classes and remarks follow a bar."""
    lines = (line.partition("|")[0] for line in _lines(text) if line.strip())
    return _counted(text.name, csv.reader(lines, skipinitialspace=True))


def _counted(name: str, baskets: Iterable[list[str]]) -> SourceTable:
    pairs = (
        pl.element().str.strip_chars().str.extract_groups(r"^(?<sku>.*?)(?:\s*=\s*(?<quantity>-?[\d.]+))?$")
    )
    items = pl.Series("items", list(baskets), pl.List(pl.String)).list.eval(pairs)
    return SourceTable.of(name, items.to_frame().lazy())


def _table(
    name: str, attributes: list[Attribute], rows: list[Row], settings: ReadSettings, counts: bool
) -> SourceTable:
    """Baskets, if most attributes say yes or no (or with `counts`, how many); else a table with a header."""
    check_width(name, len(attributes))
    if not rows or not attributes:
        raise InputError(f"{name} has no rows; check the export.")
    seen = [set(each.values) for each in attributes]
    for row in rows:
        for n, value in row.items():
            seen[n].add(value)
    names = grid.column_names([each.name for each in attributes])
    named = {settings.order, settings.customer, settings.time, *settings.segments}
    features = [n for n, each in enumerate(attributes) if each.is_feature and names[n] not in named]
    flags = {n for n in features if all(is_flag(value) or value == names[n] for value in seen[n])}
    features = [n for n in features if n in flags or _OF_AN_ORDER.isdisjoint(headers.roles_of(names[n]))]
    items = flags | {n for n in features if counts and not attributes[n].values}
    are_baskets = len(items) > 1 and 3 * len(items) >= 2 * len(features) and settings.item is None
    are_baskets &= not settings.asks_for_records
    others = [n for n in range(len(names)) if not are_baskets or n not in items]
    if len(others) * len(rows) > _MOST_CELLS:
        raise InputError(f"{name} has too many attributes that are no items; keep those that say yes or no.")
    columns = [
        pl.Series(names[n], [row.get(n) for row in rows], pl.String).replace("?", None) for n in others
    ]
    if not are_baskets:
        return SourceTable.of(name, pl.LazyFrame(columns))
    held = set(filter(_is_held, set().union(*(seen[n] for n in items))))
    lists = [[names[n] for n, value in row.items() if value in held and n in items] for row in rows]
    baskets = pl.Series("items" if "item" in names else "item", lists, pl.List(pl.String))
    return SourceTable.of(name, pl.LazyFrame([*columns, baskets])).noting(shape="matrix")


def _is_held(value: str) -> bool:
    word = value.lower()
    return (
        word not in ABSENT and word not in lexicon.keywords("no") and not re.fullmatch(r"0*\.?0*|-.*", word)
    )
