"""The catalogue file: what is known of each product, sold or not."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from basket.data.product_types import STATED_TYPE
from basket.ingest import headers
from basket.ingest.cleaning.items import aliases
from basket.ingest.cleaning.values import as_ids
from basket.ingest.context import Context
from basket.ingest.inputs import files_of
from basket.ingest.numbers import decimal_mark, doubt_note, likely_mark, to_numbers
from basket.ingest.sample import SampleColumn
from basket.ingest.side_files.availability import publication, stock_columns
from basket.ingest.side_files.matching import match, read_with_layout, rows_of
from basket.ingest.side_files.shop_exports import as_catalogue
from basket.ingest.table import SURPLUS

_MOST_NAMED = 20
# What WooCommerce and Magento call a product's type says how it is stored, not what it is.
_STORAGE_KINDS = r"(?i)^(simple|variable|variation|grouped|external|configurable|bundle|virtual|download)"


def add_catalogue(items: pl.DataFrame, context: Context) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The items with what the file says of them and `listed`, and the file's other products."""
    frame, layout = read_with_layout(context.settings.catalogue)
    frame, platform_facts = as_catalogue(frame.drop(SURPLUS, strict=False))
    context.report.catalogue_files = files_of(context.settings.catalogue)
    key, row = match(items["item"], frame, ("item", "name"), "catalogue", "items", context)
    if items["name"].count() and row.null_count():  # an item without a code goes by its name
        for name in headers.fitting(frame.columns, "name")[:1]:
            uncoded = items["item"].cast(pl.String) == items["name"]
            row = row.fill_null(rows_of(items["name"].set(~uncoded.fill_null(False), None), frame[name]))
    facts, taken = _product_facts(
        frame, key, platform_facts, partial(_prices, layout.get("separator"), context)
    )
    _note_columns(frame.columns, taken, facts, context)
    fields = ", ".join(facts.columns[1:]).replace(STATED_TYPE, "type")
    context.report.layout["catalogue"] = f"item = {key}; with {fields or 'nothing else'}"
    found = facts.select(pl.all().gather(row)).drop("item")
    shared = [name for name in found.columns if name in items.columns and name != "aliases"]
    found = found.with_columns(found[name].fill_null(items[name]) for name in shared)
    if "aliases" in found.columns:
        own = items["aliases"] if "aliases" in items.columns else pl.lit([], pl.List(pl.String))
        found = found.with_columns(
            pl.col("aliases").fill_null([]).list.concat(own).list.unique(maintain_order=True)
        )
    unsold = facts.filter(~pl.int_range(pl.len()).is_in(row.drop_nulls().implode()))
    if "parent" in unsold.columns:  # a row that only heads its variants is nothing to buy
        heads = facts.filter(pl.col("parent") != pl.col("item").cast(pl.String))["parent"]
        unsold = unsold.filter(~pl.col("item").cast(pl.String).is_in(heads.implode()))
    unsold = unsold.with_columns(pl.col("item").cast(items["item"].dtype, strict=False)).drop_nulls("item")
    unsold = unsold.unique("item", keep="first", maintain_order=True).join(items, on="item", how="anti")
    return items.with_columns(*found, listed=row.is_not_null()), unsold


def _note_columns(
    names: list[str], taken: dict[str, list[str]], facts: pl.DataFrame, context: Context
) -> None:
    roles = ", ".join(f"{role} = {' + '.join(columns)}" for role, columns in taken.items() if columns)
    unused = [name for name in names if not any(name in columns for columns in taken.values())]
    rest = ", ".join(unused[:_MOST_NAMED]) + (
        f" and {len(unused) - _MOST_NAMED:,} more" if len(unused) > _MOST_NAMED else ""
    )
    context.note(f"Catalogue columns: {roles}" + (f"; not used: {rest}." if unused else "."))
    if stock := stock_columns(unused):
        context.note(
            f"The catalogue's {stock[0]!r} is not read; for stock, give it to `basket merchandise feed`."
        )
    if "published" in facts.columns and (hidden := (~facts["published"]).sum()):
        context.note(f"Products that the catalogue marks as not published are never offered: {hidden:,}.")


def _prices(separator: str | None, context: Context, text: pl.Series) -> pl.Series:
    """Where no price shows its decimal mark, as 1.299 does not, it is that of the orders."""
    if text.dtype != pl.String or decimal_mark(text):
        return to_numbers(text)
    mark = context.settings.decimal or context.report.layout.get("decimal") or likely_mark(separator)
    if note := doubt_note(text, f"the catalogue's {text.name}", mark):
        context.note(note)
    return to_numbers(text, mark)


def _product_facts(
    frame: pl.DataFrame, key: str, known: pl.DataFrame | None, as_prices: Callable[[pl.Series], pl.Series]
) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """A catalogue file under the catalogue's own column names, and the file's columns for each.

    `known` has the facts that a platform's export gives in its own way.
    """
    frame = frame.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    free = [c.name for c in frame if c.name != key and not c.dtype.is_nested() and c.count()]
    free = [name for name in free if not _is_storage_kind(frame[name])]
    chosen = _choose_columns(frame, free)
    free = [name for name in free if name not in chosen.values()]
    facts = {"item": as_ids(frame[key])}
    for role, name in chosen.items():
        facts[role] = (
            as_prices(frame[name]) if role in ("price", "cost") else as_ids(frame[name]).cast(pl.String)
        )
    for role in facts.keys() & {"price", "cost"}:  # shop systems export 0 for one that is not set
        facts[role] = facts[role].replace(0, None)
    levels, level_columns = _category_levels(frame, free)
    if known is not None and "category" in known.columns:
        levels, _ = _category_levels(known, ["category"])
    table = pl.DataFrame(facts | levels).rename({"type": STATED_TYPE}, strict=False)
    if statuses := publication(frame, free):
        table = table.with_columns(published=pl.DataFrame(statuses).min_horizontal())
    if known is not None:
        table = table.with_columns(*known.drop("category", strict=False))
    if "parent" in table.columns:  # a product's fields may stand on its first variant alone
        fields, has_parent = pl.exclude("item", "parent", "price", "cost"), pl.col("parent").is_not_null()
        inherited = fields.fill_null(fields.first(ignore_nulls=True).over("parent"))
        table = table.with_columns(pl.when(has_parent).then(inherited).otherwise(fields))
    id_columns = headers.fitting(free, "item")
    if other_ids := [as_ids(frame[name]) for name in id_columns]:
        number = np.arange(frame.height, dtype=np.int32)
        table = table.with_columns(aliases=aliases(other_ids, number, table["item"]))
    taken = {role: [name] for role, name in {"item": key, **chosen}.items()}
    return table, taken | {"category": level_columns, "published": list(statuses), "aliases": id_columns}


def _is_storage_kind(column: pl.Series) -> bool:
    if "type" not in headers.meaning(column.name).concepts:
        return False
    return column.cast(pl.String).str.contains(_STORAGE_KINDS).sum() > column.count() / 2


def _choose_columns(frame: pl.DataFrame, free: list[str]) -> dict[str, str]:
    def having(concept: str, names: list[str]) -> list[str]:
        return [name for name in names if concept in headers.meaning(name).concepts]

    found = {
        role: headers.fitting(free, role)
        for role in ("name", "price", "cost", "parent", "url", "image", "brand", "tags")
    }
    found["type"] = [name for name in free if headers.meaning(name) == ({"type"}, True)]
    found["name"] = [
        name for name in found["name"] if not SampleColumn(frame[name].head(1000)).mostly(r"[\d.,]+")
    ]
    descriptions, costs = having("description", found["name"]), having("cost", found["price"])
    found["name"].sort(key=descriptions.__contains__)
    found["description"] = [name for name in descriptions if name != found["name"][0]]
    # A sale price is blank for most products.
    found["price"] = sorted(
        (n for n in found["price"] if n not in costs), key=lambda n: frame[n].null_count()
    )
    # Variants share their product's id.
    product_ids = having("id", having("product", headers.fitting(free, "item")))
    found["parent"] += [name for name in product_ids if frame[name].drop_nulls().is_duplicated().any()]
    return {role: names[0] for role, names in found.items() if names}


def _category_levels(frame: pl.DataFrame, free: list[str]) -> tuple[dict[str, pl.Series], list[str]]:
    """The levels, and their columns. Broader than `category` is `category_2`, and finer `subcategory`."""
    stems = {name: "".join(c for c in name if not c.isdigit()) for name in free}
    fits = {
        name: fit
        for name, stem in stems.items()
        if (fit := headers.fit(stem, "category")) and fit.tier == headers.SURE
    }
    levels = {name: as_ids(frame[name]).cast(pl.String) for name in fits}
    if not levels:
        return {}, []
    main = min(fits, key=lambda name: (fits[name], -levels[name].n_unique()))
    if levels[main].str.contains(" > ", literal=True).any():  # a path, from the root down
        steps = levels[main].str.split(" > ").list.reverse().list
        depth = int(steps.len().to_frame().max().item())
        return {_level("category", n): steps.get(n, null_on_oob=True) for n in range(min(depth, 8))}, [main]
    size = {name: values.n_unique() for name, values in levels.items()}
    broader = sorted(
        (name for name in size if name != main and size[name] <= size[main]), key=lambda name: -size[name]
    )
    finer = sorted((name for name in size if size[name] > size[main]), key=size.__getitem__)
    found = {_level("category", n): levels[name] for n, name in enumerate([main, *broader])}
    return found | {_level("subcategory", n): levels[name] for n, name in enumerate(finer)}, list(levels)


def _level(stem: str, steps: int) -> str:
    return f"{stem}_{steps + 1}" if steps else stem
