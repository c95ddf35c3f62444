"""Files beside the order lines: products, customers and orders."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Report
from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.cleaning.items import aliases, name_key
from basket.ingest.cleaning.values import as_ids
from basket.ingest.numbers import to_numbers
from basket.ingest.roles import find_order_roles
from basket.ingest.sample import Column
from basket.ingest.sources import blaming, open_tables, with_second_try
from basket.ingest.table import SURPLUS, Table
from basket.settings.reading import ReadSettings

_MOST_SEGMENT_VALUES = 300
_PERSONAL = {"personal", "name", "email", "date", "clock", "url", "image", "description"}


def read_frame(source: Any) -> pl.DataFrame:
    """Any file or frame whose columns have names, as one frame. From a text file, every column is text."""
    with open_tables(source, ReadSettings(header=True, shape="lines")) as tables:
        frames = []
        for table in tables:
            with blaming(table.name):
                frames.append(
                    with_second_try(table, lambda each: each.rows.drop(SURPLUS, strict=False).collect())
                )
    frames.sort(key=lambda frame: -frame.height)
    frame = pl.concat([each for each in frames if each.columns == frames[0].columns], how="vertical_relaxed")
    while structs := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    return frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String})


def add_catalogue(items: pl.DataFrame, source: Any, report: Report) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The items with what the file says of them and `listed`, and the file's other products."""
    frame = read_frame(source)
    key, row = _match(items["item"], frame, ("item", "name"), "catalogue", "items")
    if items["name"].count() and row.null_count():  # an item without a code goes by its name
        for name in headers.fitting(frame.columns, "name")[:1]:
            uncoded = items["item"].cast(pl.String) == items["name"]
            row = row.fill_null(_rows_of(items["name"].set(~uncoded.fill_null(False), None), frame[name]))
    facts = _product_facts(frame, key, report)
    found = facts.select(pl.all().gather(row)).drop("item")
    shared = [name for name in found.columns if name in items.columns and name != "aliases"]
    found = found.with_columns(found[name].fill_null(items[name]) for name in shared)
    if "aliases" in found.columns:
        own = items["aliases"] if "aliases" in items.columns else pl.lit([], pl.List(pl.String))
        found = found.with_columns(
            pl.col("aliases").fill_null([]).list.concat(own).list.unique(maintain_order=True)
        )
    unsold = facts.filter(~pl.int_range(pl.len()).is_in(row.drop_nulls().implode()))
    unsold = unsold.with_columns(pl.col("item").cast(items["item"].dtype, strict=False)).drop_nulls("item")
    unsold = unsold.unique("item", keep="first", maintain_order=True).join(items, on="item", how="anti")
    return items.with_columns(*found, listed=row.is_not_null()), unsold


def add_orders(
    heads: pl.DataFrame, settings: ReadSettings, wanted: Iterable[str], report: Report
) -> pl.DataFrame:
    """The heads with the customer, time, status and segments of their order, and the `wanted` columns."""
    if "order" not in heads.columns:
        raise InputError("The lines have no order id to look up in the orders file; name it with --order.")
    frame = read_frame(settings.orders)
    key, row = _match(as_ids(heads["order"]), frame, ("order",), "orders file", "orders")
    frame = frame.drop(key)
    roles = find_order_roles(Table.of("The orders file", frame.lazy()), settings)
    roles |= {f"segment:{name}": [name] for name in settings.segments if name in frame.columns}
    roles |= {f"head:{name}": [name] for name in wanted if name in frame.columns}
    added = []
    roles.pop("kind", None)
    for role, names in roles.items():
        # An order's status adds to that of its lines; for the rest, the lines come first.
        if role in ("status", "cancelled", "voided") or role not in heads.columns or not heads[role].count():
            several = role in ("status", "cancelled", "voided")
            added += [frame[name].gather(row).alias(f"{role}:{name}" if several else role) for name in names]
            if ":" not in role:
                report.columns[role] = "+".join(names)
    if missing := heads["order"].filter(row.is_null()).drop_nulls().n_unique():
        report.notes.append(f"The orders file lacks {missing:,} of the orders.")
    return heads.with_columns(added)


def add_customers(heads: pl.DataFrame, settings: ReadSettings, report: Report) -> pl.DataFrame:
    """The heads with their customer's segments: the columns with few values, and nothing personal."""
    if not heads["customer"].count():
        raise InputError(
            "The orders have no customers to look up in the customers file; name them with --customer."
        )
    frame = read_frame(settings.customers)
    key, row = _match(heads["customer"], frame, ("customer",), "customers file", "customers")
    names = [c.name for c in frame if c.name != key and (c.name in settings.segments or _is_segment(c))]
    share = row.count() / heads["customer"].count()
    report.notes.append(
        f"The customers file covers {share:.0%} of known customers' orders; segments: {', '.join(names) or 'none'}."
    )
    return heads.with_columns(as_ids(frame[name]).gather(row).alias(f"segment:{name}") for name in names)


def _is_segment(values: pl.Series) -> bool:
    concepts, whole = headers.meaning(values.name)
    of_place = bool(concepts & {"country", "store", "channel", "category", "type"})
    if (
        values.dtype.is_nested()
        or (concepts & _PERSONAL and not of_place)
        or (whole and concepts <= {"customer", "id"})
    ):
        return False
    column = Column(values.head(20_000))
    few = 0 < len(column.distinct) <= min(_MOST_SEGMENT_VALUES, max(0.5 * len(column.filled), 3))
    return (few or (column.repeats and len(column.distinct) < 12)) and not column.mostly(
        r"\S+@\S+|\+?[\d /()-]{8,}"
    )


def _match(
    ids: pl.Series, frame: pl.DataFrame, roles: tuple[str, ...], what: str, whom: str
) -> tuple[str, pl.Series]:
    """The column that holds most of the ids, and each id's row in it."""
    flat = [
        column.name for column in frame if not column.dtype.is_nested() and not column.dtype.is_temporal()
    ]
    likely = list(dict.fromkeys(name for role in roles for name in headers.fitting(flat, role)))
    some = ids.drop_nulls().unique(maintain_order=True).head(5_000)
    for names in (
        likely,
        [name for name in flat[:200] if frame[name].n_unique() > 0.5 * frame[name].count()],
    ):
        hits = {name: _rows_of(some, frame[name]).count() for name in names}
        if any(hits.values()):
            best = max(hits, key=hits.__getitem__)
            return best, _rows_of(ids, frame[best])
    example = f", such as {some[0]!r}" if len(some) else ""
    raise InputError(
        f"No column of the {what} holds the ids of the {whom}{example}; check that both use the same ids."
    )


def _rows_of(ids: pl.Series, column: pl.Series) -> pl.Series:
    """Each id's first row in the column: by its text, or else whatever its letter case and spacing."""
    column = as_ids(column)
    if ids.dtype != column.dtype:
        ids, column = ids.cast(pl.String), column.cast(pl.String)
    wanted, rows = ids.to_frame("id"), column.to_frame("id").with_row_index("row").drop_nulls()

    def find(key: pl.Expr) -> pl.Series:
        firsts = rows.with_columns(key).unique("id", keep="first")
        return wanted.select(key).join(firsts, on="id", how="left", maintain_order="left")["row"]

    found = find(pl.col("id"))
    if ids.dtype == pl.String and found.count() < ids.count():
        return found.fill_null(find(name_key(pl.col("id"))))
    return found


def _product_facts(frame: pl.DataFrame, key: str, report: Report) -> pl.DataFrame:
    """A catalogue file under the catalogue's own column names."""
    frame = frame.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    free = [c.name for c in frame if c.name != key and not c.dtype.is_nested() and c.count()]
    facts = {"item": as_ids(frame[key])}
    names = sorted(
        headers.fitting(free, "name"), key=lambda name: "description" in headers.meaning(name).concepts
    )
    chosen = {
        "name": names[:1],
        "description": [n for n in names[1:] if "description" in headers.meaning(n).concepts][:1],
    }
    chosen |= {role: headers.fitting(free, role)[:1] for role in ("parent", "url", "image", "brand", "tags")}
    prices = [name for name in headers.fitting(free, "price") if "cost" not in headers.meaning(name).concepts]
    chosen["price"] = sorted(prices, key=lambda name: frame[name].null_count())[:1]
    for role, found in chosen.items():
        for name in found:
            facts[role] = to_numbers(frame[name]) if role == "price" else as_ids(frame[name]).cast(pl.String)
            free.remove(name)
    others = [name for name in headers.fitting(free, "item") if name not in headers.fitting(free, "category")]
    if "parent" not in facts and (
        shared := [
            n
            for n in others
            if frame[n].drop_nulls().is_duplicated().any()
            and headers.meaning(n).concepts == {"product", "id"}
        ]
    ):
        facts["parent"] = as_ids(frame[shared[0]]).cast(pl.String)  # a product id that variants share
    facts |= _category_levels(frame, free)
    table = pl.DataFrame(facts)
    if "parent" in facts:  # a product's fields may stand on its first variant alone
        inherited = [name for name in table.columns if name not in ("item", "parent", "price")]
        table = table.with_columns(
            pl.col(name).fill_null(
                pl.when(pl.col("parent").is_not_null()).then(pl.col(name).drop_nulls().first().over("parent"))
            )
            for name in inherited
        )
    if others:
        number = np.arange(frame.height, dtype=np.int32)
        table = table.with_columns(
            aliases=aliases([as_ids(frame[name]) for name in others], number, table["item"])
        )
    report.layout["catalogue"] = f"item = {key}; with {', '.join(table.columns[1:]) or 'nothing else'}"
    return table


def _category_levels(frame: pl.DataFrame, free: list[str]) -> dict[str, pl.Series]:
    """`category`, with broader levels as `category_2`, ... and finer ones as `subcategory`, ..."""
    stems = {name: "".join(c for c in name if not c.isdigit()) for name in free}
    fits = {
        name: fit
        for name, stem in stems.items()
        if (fit := headers.fit(stem, "category")) and fit.tier == headers.SURE
    }
    levels = {name: as_ids(frame[name]).cast(pl.String) for name in fits}
    if not levels:
        return {}
    main = min(fits, key=lambda name: (fits[name], -levels[name].n_unique()))
    if levels[main].str.contains(" > ", literal=True).any():  # a path, from the root down
        steps = levels[main].str.split(" > ").list.reverse().list
        depth = int(steps.len().to_frame().max().item())
        return {_level("category", n): steps.get(n, null_on_oob=True) for n in range(min(depth, 8))}
    size = {name: values.n_unique() for name, values in levels.items()}
    broader = sorted(
        (name for name in size if name != main and size[name] <= size[main]), key=lambda name: -size[name]
    )
    finer = sorted((name for name in size if size[name] > size[main]), key=size.__getitem__)
    found = {_level("category", n): levels[name] for n, name in enumerate([main, *broader])}
    return found | {_level("subcategory", n): levels[name] for n, name in enumerate(finer)}


def _level(stem: str, steps: int) -> str:
    return f"{stem}_{steps + 1}" if steps else stem
