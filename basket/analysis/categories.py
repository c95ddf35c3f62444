"""`roll_up` and `category_rules`: baskets and rules at the levels of a category tree."""

import logging
import re
from collections.abc import Iterable
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.affinity import FEWEST, pulls
from basket.analysis.ranking import by_leverage
from basket.data import Baskets, check_baskets
from basket.data.baskets import money_of_items
from basket.data.csr import row_numbers
from basket.data.packing import pack
from basket.data.product_types import level_columns
from basket.errors import SettingError, unknown
from basket.mining.columns import all_codes
from basket.mining.lattice import Lattice
from basket.mining.rules import Rules
from basket.mining.thresholds import answer
from basket.settings.mining import SIDES, RuleSettings

Level = str | Iterable[str]

_TREE = re.compile(r"(sub)?category(?:_(\d+))?")
_NOWHERE = -1


def levels(baskets: Baskets) -> list[str]:
    """The catalogue's columns that form the category tree, finest first."""
    found = [_TREE.fullmatch(column.name) for column in baskets.catalogue if column.count()]
    heights = {match[0]: (-1 if match[1] else 1) * int(match[2] or 1) for match in found if match}
    return sorted(heights, key=heights.__getitem__)


def roll_up(baskets: Baskets, level: Level = "category") -> Baskets:
    """The same orders, with each item replaced by its category, for any function that takes baskets.

    level: a text column of the catalogue, such as "category", "category_2", "brand" or "parent".
    """
    return at_level(baskets, level)[0]


def at_level(baskets: Baskets, level: Level) -> tuple[Baskets, NDArray[np.int64]]:
    """The rolled-up baskets, and each item's code in them, or -1."""
    names = level_names(baskets, level)
    if len(names) > 1:
        raise SettingError("Baskets are rolled up to one level; name one, or use category_rules for several.")
    rolled, (codes,) = _rolled_up(baskets, names)
    return rolled, codes


def category_rules(baskets: Baskets, level: Level = "category", **options: Any) -> pl.DataFrame:
    """Rules between categories, highest leverage first. `options` are those of `association_rules`.

    At one level, a rule between two categories has an `affinity`, which unlike lift allows for large orders.

    level: one level, several (of which "item" may be one), or "all". With several, a rule may mix them, a
    category is written as `category=dairy`, and no rule holds two entries that share a product.
    """
    settings = RuleSettings.of(options)
    rolled, nodes = _rolled_up(baskets, level_names(baskets, level))
    barred = partial(_trivial, _sharing(nodes), rolled.n_items) if len(nodes) > 1 else None
    table = answer(Rules(rolled, settings, barred=barred), settings)
    if len(nodes) == 1:
        table = table.with_columns(affinity=_affinity(table, rolled))
    return table if settings.top_k else by_leverage(table)


def _affinity(rules: pl.DataFrame, baskets: Baskets) -> pl.Expr:
    """Null for a rule of over two entries, or of too few orders."""
    meetings = np.bincount(baskets.codes, (baskets.sizes - 1).repeat(baskets.sizes), baskets.n_items)
    pull = pulls(baskets.counts, meetings)
    one, other = (
        rules[side].list.first().replace_strict(baskets.ids, pull).cast(pl.Float64) for side in SIDES
    )
    is_pair = pl.sum_horizontal(pl.col(SIDES).list.len()) == 2
    count, expected = pl.col("count"), pl.lit(one * other)
    return pl.when(is_pair, pl.max_horizontal(count, expected) >= FEWEST).then(count / expected)


def level_names(baskets: Baskets, level: Level) -> list[str]:
    """The catalogue columns that `level` asks for, checked."""
    check_baskets(baskets)
    known = list(dict.fromkeys(["item", *levels(baskets), *level_columns(baskets.catalogue)]))
    given = list(level) if isinstance(level, Iterable) and not isinstance(level, str) else [level]
    names = [part.strip().lower() for name in given for part in str(name).split(",")]
    if not levels(baskets) and {"all", "category"} & set(names):
        raise SettingError("The items have no categories; read the orders with a catalogue that names them.")
    if "all" in names:
        return ["item", *levels(baskets)]
    for name in names or [""]:
        if name not in known:
            hint = " (a file's own levels are renamed so; category_2 is broader than category)"
            raise unknown("level", name, [*known, "all"], hint)
    return list(dict.fromkeys(names))


def _rolled_up(baskets: Baskets, names: list[str]) -> tuple[Baskets, NDArray[np.int64]]:
    """The new baskets, and by level and old code the new code, or `_NOWHERE`."""
    if names == ["item"]:
        return baskets, np.arange(baskets.n_items)[None]
    labels = pl.concat([_labels(baskets, name, tagged=len(names) > 1) for name in names])
    ids = labels.drop_nulls().unique().sort()
    numbers = labels.cast(pl.Enum(ids)).to_physical().cast(pl.Int64).fill_null(_NOWHERE)
    by_level = numbers.to_numpy().reshape(len(names), -1)

    lines = by_level.T.take(baskets.codes, axis=0).ravel()
    kept = lines != _NOWHERE if labels.has_nulls() else slice(None)
    rows = row_numbers(baskets.sizes * len(names))
    values = {name: np.repeat(column, len(names))[kept] for name, column in baskets.values.items()}
    packed = pack(rows[kept], lines[kept], len(baskets), len(ids), **values)
    catalogue = pl.DataFrame({"item": ids[packed.ranking], "count": packed.counts}).with_columns(
        name=pl.lit(None, pl.String), price=pl.lit(None, pl.Float64), revenue=pl.lit(None, pl.Float64)
    )
    money = money_of_items(packed.codes, packed.values, len(ids))
    catalogue = catalogue.with_columns(column.round(2) for column in money.values())
    if "item" in names:
        products = baskets.catalogue.select(pl.col("item").cast(pl.String), "name", "price")
        catalogue = catalogue.update(products, on="item")
    rolled = Baskets(
        packed.offsets, packed.codes, catalogue, baskets.orders, packed.values, report=baskets.report
    )
    code_of = np.append(np.argsort(packed.ranking), _NOWHERE)
    return rolled, code_of[by_level]


def _labels(baskets: Baskets, level: str, tagged: bool) -> pl.Series:
    """Code -> what the item counts as at this level. An item without variants is its own parent."""
    catalogue = baskets.catalogue
    labels = catalogue[level].cast(pl.String)
    if level == "parent" and not tagged:
        labels = labels.fill_null(catalogue["item"].cast(pl.String))
    sold = catalogue["count"] > 0
    if level != "parent" and (lacking := (labels.is_null() & sold).sum()):
        logging.getLogger("basket").warning(
            f"Left out {lacking:,} items at the level {level}: they have none."
        )
    labels = f"{level}=" + labels if tagged and level != "item" else labels
    return labels.set(~sold, None).alias("item")


def _sharing(nodes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The pairs of entries, as `first << 32 | second`, that one product puts into a basket together."""
    pairs = [(one << 32 | other)[(one >= 0) & (other >= 0)] for one, other in permutations(nodes, 2)]
    return np.unique(np.concatenate(pairs))


def _trivial(sharing: NDArray[np.int64], n_items: int, lattice: Lattice) -> NDArray[np.bool_]:
    """Node -> whether it holds one of the `sharing` pairs, as {milk, dairy, bread} does."""
    trivial = np.zeros(lattice.nodes, bool)
    for size in range(2, lattice.depth + 1):
        nodes = np.arange(*lattice.levels[size : size + 2])
        if size == 2:
            pairs = lattice.items(nodes, all_codes(n_items)).explode().cast(pl.Int64).to_numpy()
            trivial[nodes] = np.isin(pairs[::2] << 32 | pairs[1::2], sharing)
        else:  # any pair lies within one of any three subsets
            trivial[nodes] = trivial[lattice.subsets(size)[:, :3]].any(1)
    return trivial
