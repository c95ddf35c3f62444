"""From the products as the lines spell them to items, each with one id and one name."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.data.series import frame_of, repeated, take
from basket.errors import InputError
from basket.ingest.cleaning.values import as_ids, blank_where, first_of_group, has_rounded, without_rounded
from basket.ingest.headers import PRODUCT_FACTS
from basket.ingest.lines import of_role
from basket.ingest.numbering import Numbers
from basket.ingest.sample import EXPORT_AGAIN

MAX_ID_LENGTH = 10_000

_MANY_NAMES = 3
_NO_CODE = ("nan", "null", "none", "n/a", "-", "--", "?")

Votes = Callable[[], np.ndarray]
"""Counts each product's lines, which takes a pass that bare ids do without."""


class Items(NamedTuple):
    table: pl.DataFrame
    """One row an item, in the order of the ids: `item`, `name`, and what else the lines tell."""
    of_product: Numbers
    """Each product's row in `table`; -1 for a blank."""
    names: pl.Series
    """Each product's own name, or its id where the source has no names."""
    unsold: pl.DataFrame | None = None
    """The catalogue file's products that no line names."""

    def spread(self, values: pl.Series) -> pl.Series:
        """From a value for each item to one for each product; null for a blank."""
        return take(
            values.extend_constant(None, 1), np.where(self.of_product < 0, len(values), self.of_product)
        )


def identify(products: pl.DataFrame, votes: Votes, clean: bool, are_codes: bool) -> Items:
    """`are_codes` says that even ids without a digit are no names."""
    ids = [as_ids(products[name], clean) for name in of_role(products, "item")]
    ids = [column for column in ids if column.count()]
    name = _spaced(as_ids(products["name"].cast(pl.String))) if "name" in products.columns else None
    if clean and any(
        map(has_rounded, ids)
    ):  # one such code stands for many products, so they go by their names
        if name is None and all(map(has_rounded, ids)):
            raise InputError(f"A spreadsheet has rounded products' codes, as in 4.0063E+12; {EXPORT_AGAIN}.")
        ids = [column for column in map(without_rounded, ids) if column.count()]
    if (
        name is None and len(ids) > 1 and ids[0].null_count()
    ):  # with no name to fall back on, the next id serves
        ids[0] = pl.select(pl.coalesce(column.cast(pl.String) for column in ids)).to_series()
    may_vary = clean and not are_codes and name is None and bool(ids) and _may_be_names(ids[0])
    lines = votes() if may_vary or products.columns != ["item"] else np.zeros(products.height, np.int64)
    nothing = repeated(None, pl.String, products.height)
    rows = frame_of(item=ids[0] if ids else nothing, name=nothing if name is None else name, lines=lines)
    if clean or not ids:
        rows = _merge_spellings(rows, has_names=name is not None, may_be_names=may_vary)
    if rows["item"].dtype == pl.String and (rows["item"].str.len_bytes() > MAX_ID_LENGTH).any():
        raise InputError(f"An item's id is over {MAX_ID_LENGTH:,} bytes long; check --item and --separator.")

    distinct, number = _ranked(rows["item"])
    facts = {
        role: as_ids(products[role]).cast(pl.String) for role in PRODUCT_FACTS if role in products.columns
    }
    usual = {
        role: _commonest(values, number, lines, len(distinct))
        for role, values in {"name": rows["name"], **facts}.items()
    }
    usual["name"] = _without_one_offs(usual["name"], rows["name"], number, lines)
    table = frame_of(item=distinct, **usual)
    if len(ids) > 1:
        table = table.with_columns(aliases=aliases(ids[1:], number, table["item"]))
    return Items(table, number, rows["item" if name is None else "name"].cast(pl.String))


def _ranked(ids: pl.Series) -> tuple[pl.Series, Numbers]:
    """The distinct ids in order, and each id's place among them; -1 for a blank."""
    if ids.dtype == pl.Int64 and not ids.has_nulls():  # the usual numbers need no query
        number = np.unique(ids.to_numpy(), return_inverse=True)[1].astype(np.int32)
    else:
        ranks = ids.rank("dense")
        number = (ranks.fill_null(0) if ranks.has_nulls() else ranks).to_numpy().astype(np.int32) - 1
    rows = np.empty(number.max(initial=-1) + 2, np.uint32)
    rows[number] = np.arange(len(ids))
    return take(ids, rows[:-1]), number


def _without_one_offs(usual: pl.Series, names: pl.Series, number: Numbers, lines: np.ndarray) -> pl.Series:
    """An item whose lines each have a name of their own, as in `Custom order for Jane Roe`, has only the
    words with which they all start."""
    if names.count() <= usual.count():
        return usual
    rows = pl.DataFrame({"number": number, "name": names, "lines": lines}).drop_nulls()
    votes = rows.filter(pl.col("lines") > 0, pl.col("number") >= 0).group_by("number", "name").sum()
    found = votes.group_by("number").agg("name", most=pl.col("lines").max())
    found = found.filter(pl.col("name").list.len() >= _MANY_NAMES, pl.col("most") == 1)
    places = (zip(*map(str.split, own), strict=False) for own in found["name"].to_list())
    starts = ([words[0] for words in takewhile(lambda words: len(set(words)) == 1, own)] for own in places)
    shared = pl.Series([" ".join(words).strip(" -:,/") or None for words in starts], dtype=pl.String)
    return usual.clone().scatter(found["number"], shared)


def aliases(columns: list[pl.Series], number: Numbers, items: pl.Series) -> pl.Series:
    """Each item's other ids. One that several items share, or that is an item's own, names nothing."""
    pairs = pl.concat(pl.DataFrame({"number": number, "alias": column.cast(pl.String)}) for column in columns)
    alias = pl.col("alias")
    pairs = pairs.drop_nulls().filter(pl.col("number") >= 0).unique()
    pairs = pairs.filter(alias.is_unique(), ~alias.is_in(items.cast(pl.String).implode()))
    lists = pairs.sort("alias").group_by("number").agg(alias)
    every = pl.DataFrame({"number": np.arange(len(items), dtype=np.int32)})
    return every.join(lists, on="number", how="left", maintain_order="left")["alias"].fill_null([])


def name_key(names: pl.Expr) -> pl.Expr:
    """Names that differ only in letter case or spacing have one key."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", "")


def _code_key(codes: pl.Expr) -> pl.Expr:
    return codes.str.normalize("NFKC").str.to_lowercase()


def _spaced(text: pl.Series) -> pl.Series:
    if not text.str.contains("[^ -~]|  ").any():
        return text
    return text.str.normalize("NFC").str.replace_all(r"\s\s+|[^\S ]", " ")


def _may_be_names(ids: pl.Series) -> bool:
    """Whether any has no digit, or has more than ASCII's letters, digits and marks."""
    return ids.dtype == pl.String and bool(ids.str.contains("^[^0-9]*$|[^!-~]").any())


def _merge_spellings(rows: pl.DataFrame, has_names: bool, may_be_names: bool) -> pl.DataFrame:
    item, name = pl.col("item"), pl.col("name")
    if rows["item"].dtype == pl.String and has_names:
        rows = rows.with_columns(blank_where(rows["item"], rows["item"].str.to_lowercase().is_in(_NO_CODE)))
        if _has_variants(rows["item"]):
            rows = _merge_codes(rows)
    elif may_be_names:
        is_name = (~item.str.contains(r"\d") | item.str.contains(r"\s")).any().over(name_key(item))
        rows = rows.with_columns(_spaced(rows["item"]))
        rows = rows.with_columns(
            item=_commonest_spelling(
                rows, "item", pl.when(is_name).then(name_key(item)).otherwise("\x01" + item)
            )
        )
    if not rows["item"].has_nulls() or not rows.filter(item.is_null() & name.is_not_null()).height:
        return rows
    rows = rows.with_columns(
        item.cast(pl.String), key=name_key(name), spelled=_commonest_spelling(rows, "name", name_key(name))
    )
    only_code = pl.when(name.is_not_null() & (item.min() == item.max()).over("key")).then(
        item.min().over("key")
    )
    return rows.select(pl.coalesce(item, only_code, "spelled"), "name", "lines")


def _has_variants(codes: pl.Series) -> bool:
    """Whether two codes differ only in case or width."""
    if not codes.str.contains("[^ -`]").any():  # no small letters
        return False
    return bool(codes.to_frame().select(_code_key(pl.first()).n_unique()).item() < codes.n_unique())


def _merge_codes(rows: pl.DataFrame) -> pl.DataFrame:
    """`85123a` is `85123A` if both mostly bear the same name."""
    item = pl.col("item")
    usual = (
        pl.col("name")
        .sort_by(pl.col("name").is_not_null(), "lines", descending=True, maintain_order=True)
        .first()
    )
    rows = rows.with_columns(usual=name_key(usual.over("item")))
    key = pl.coalesce(_code_key(item) + "\x01" + pl.col("usual"), item)
    return rows.with_columns(item=_commonest_spelling(rows, "item", key)).drop("usual")


def _commonest_spelling(rows: pl.DataFrame, column: str, key: pl.Expr) -> pl.Series:
    """For each row, the spelling with the most lines among those of its key; at a tie, the earliest."""
    keyed = rows.select("lines", spelling=column, key=key)
    if keyed["key"].n_unique() == keyed["spelling"].n_unique():
        return rows[column]
    number = keyed["key"].rank("dense").fill_null(0).cast(pl.Int32).to_numpy()
    best = _commonest(keyed["spelling"], number, keyed["lines"].to_numpy(), int(number.max()) + 1)
    return best.gather(number)


def _commonest(values: pl.Series, number: Numbers, lines: np.ndarray, size: int) -> pl.Series:
    """For each number below `size`, its value with the most lines."""
    if not values.count():
        return repeated(None, values.dtype, size)
    if len(values) == size and np.array_equal(number[order := np.argsort(number)], np.arange(size)):
        return values.gather(order)  # each number has one row
    rows = (
        pl.DataFrame({"number": number, "value": values, "lines": lines})
        .drop_nulls()
        .filter(pl.col("number") >= 0)
    )
    totals = rows.group_by("number", "value", maintain_order=True).agg(pl.col("lines").sum())
    totals = totals.sort("lines", descending=True, maintain_order=True)
    return first_of_group(totals["value"], totals["number"].to_numpy(), size)
