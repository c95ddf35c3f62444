"""A table's columns under the names that a platform's specification gives its fields."""

from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import takewhile

import polars as pl

from basket.ingest import lexicon
from basket.ingest.minor_units import number
from basket.ingest.sample import SampleColumn
from basket.ingest.shapes.nested import CONNECTIONS, leaves_of
from basket.ingest.table import SourceTable

_WRAPPERS = CONNECTIONS | {"shopmoney", "presentmentmoney"}
_ENVELOPES = {"order", "orders", "payload", "object"}


class Fields:
    """In nested records `price` is a field of the line, and `/price` one of the order.

    Letter case, underscores, an API's wrappers and a closing `.amount` do not matter, so that `price` also
    finds `lineItems.edges.node.priceSet.shopMoney.amount`.
    """

    def __init__(self, table: SourceTable) -> None:
        self.table = table
        self.is_nested = table.layout.get("shape") == "nested" and bool(table.inner)
        inner = table.inner if self.is_nested and table.inner else frozenset()
        steps = zip(*(column.split(".")[:-1] for column in inner), strict=False)
        self._depth = len(list(takewhile(lambda step: len(set(step)) == 1, steps)))
        columns = sorted(table.columns, key=_precedence)
        self._columns: dict[str, str] = {}
        for column in columns:
            self._columns.setdefault(self._key_of(column, column in inner), column)

    def find(self, *names: str) -> list[str]:
        """The columns that there are of these; a `*` stands for any letters."""
        found = []
        for key in map(self._key_of_name, names):
            keys = [each for each in self._columns if fnmatchcase(each, key)] if "*" in key else [key]
            found += [self._columns[each] for each in keys if each in self._columns]
        return found

    def of_lines(self) -> dict[str, str]:
        """Each plain field of a nested line, and its column."""
        schema = self.table.sample.schema
        own = {key: column for key, column in self._columns.items() if not key.startswith("/")}
        return {
            key: column for key, column in own.items() if self.is_nested and not schema[column].is_nested()
        }

    def figure(self, name: str) -> pl.Expr | None:
        """A field as a number, named after it. Of a line's own list, such as its discounts, the sum."""
        for column in self.find(name):
            if not (values := self.table.sample[column]).dtype.is_nested():
                # Sums such as `1,50 €` have been through a spreadsheet, and are left to the usual reading.
                is_plain = values.cast(pl.Float64, strict=False).count() >= len(SampleColumn(values).filled)
                return number(pl.col(column)) if is_plain else None
        return self._sums.get(self._key_of_name(name))

    def says(self, name: str, words: str) -> pl.Expr:
        """Whether a field holds one of the words, which `|` parts. No word at all stands for a blank."""
        if not (columns := self.find(name)):
            return pl.lit(not words)
        value = pl.col(columns[0])
        if self.table.sample.schema[columns[0]] == pl.List:
            return (value.list.len().fill_null(0) == 0) & (not words)
        return value.cast(pl.String).fill_null("").str.to_lowercase().is_in(words.lower().split("|"))

    @cached_property
    def _sums(self) -> dict[str, pl.Expr]:
        sums: dict[str, pl.Expr] = {}
        for column in sorted(self.table.inner or ()):
            if isinstance(dtype := self.table.sample.schema[column], pl.List):
                for leaf in leaves_of(column, pl.element(), dtype.inner):
                    path, lists = leaf.meta.output_name(), pl.col(column).list
                    total = pl.when(lists.len() > 0).then(lists.eval(number(leaf.alias(""))).list.sum())
                    if "presentment" not in path or self._key_of(path, True) not in sums:
                        sums[self._key_of(path, True)] = total.alias(path)
        return sums

    def _key_of(self, column: str, is_inner: bool) -> str:
        if is_inner:
            return _key(column.split(".", self._depth)[-1])
        steps = _key(column).split(".")
        while len(steps) > 1 and steps[0] in _ENVELOPES and self.is_nested:
            del steps[0]
        return "/" * self.is_nested + ".".join(steps)

    def _key_of_name(self, name: str) -> str:
        return "/" * (self.is_nested and name.startswith("/")) + _key(name)


def _precedence(column: str) -> tuple[bool, bool, int]:
    """Of columns alike: the order's before that of an event or customer around it, then the plainest."""
    return _ENVELOPES.isdisjoint(column.split(".")[:-1]), "presentment" in column, column.count(".")


@lru_cache(maxsize=4096)
def _key(path: str) -> str:
    steps = ["*".join(map(lexicon.fold, step.split("*"))) for step in path.split(".")]
    steps = [step.removesuffix("set") for step in steps if step not in _WRAPPERS]
    return ".".join(steps[:-1] if len(steps) > 1 and steps[-1] in ("amount", "value") else steps)
