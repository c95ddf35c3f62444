"""`promotion_effects`: own lift, halo and cannibalisation, and what they come to in money."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from basket.analysis.categories import at_level, levels
from basket.analysis.differences import Floats, q_values
from basket.analysis.inputs import filled
from basket.analysis.matrices import incidence, one_hot
from basket.analysis.money import earnings
from basket.analysis.promotions.exposure import Numbers, Spells, Trading, exposure
from basket.analysis.promotions.price_cuts import CUT, carried_on, depths, price_cuts
from basket.analysis.promotions.regression import Estimates, Regression, WeeklySales, with_others
from basket.analysis.promotions.side_file import listed
from basket.data import Baskets, check_baskets
from basket.errors import SettingError
from basket.settings.decisions import PromotionSettings

_FEWEST_WEEKS, _FEWEST_A_WEEK = 12, 3
_PAIRS, _FEWEST_OTHERS = 40_000, 20
"""All pairs are tested if they are this few. Otherwise each product has its share of them, or 20."""
_MEASURED = ("item", "affected", "value", "error", "freedom", "extra_orders", "gain", "shared_with")
_log = logging.getLogger("basket")


def promotion_effects(
    baskets: Baskets, promotions: Any = None, level: str = "item", **options: Any
) -> pl.DataFrame:
    """What promoting each `item` did to itself and, where that is clear, to other products.

    `uplift` is the relative change in the share of orders that hold `affected`, with its 95% interval.
    `gain` is the money that this made, and `net_gain` that of all the item's clear effects and its own.

    promotions: a file or frame of item, start and end (or week, or date), and perhaps store. Without it,
    promotions are found from the discounts, or else from dips in the price paid.
    level: "item", or a level of the catalogue such as "category".
    alpha: the false-discovery rate at which an effect is `clear`; 1 lists every pair that was tested.
    """
    settings = PromotionSettings.of(options)
    check_baskets(baskets)
    times = filled(baskets, "time", "promotions need")
    if times.has_nulls():
        baskets = baskets.take(times.is_not_null().arg_true().to_numpy())
    trading = Trading.of(baskets)
    if (weeks := trading.weeks()[-1] + 1) < _FEWEST_WEEKS:
        raise SettingError(
            f"The orders cover {weeks} of the {_FEWEST_WEEKS} weeks that it takes to tell a promotion "
            "from an ordinary week; read a longer period."
        )
    if promotions is None:
        spells, depth = _cuts(baskets, trading)
    else:
        spells, depth = listed(promotions, baskets, trading), next(depths(baskets, trading), None)
    products, product_of = at_level(baskets, level)
    with threadpool_limits(limits=1, user_api="blas"):
        panel = _Panel(baskets, products, product_of, trading, spells, depth)
        measured = pl.DataFrame(
            np.vstack([np.zeros((0, len(_MEASURED))), *panel.effects()]), _MEASURED, orient="row"
        )
    if measured.is_empty():
        raise SettingError(
            f"No promotion can be measured, which takes a product in {_FEWEST_A_WEEK} orders a week, and "
            "weeks with and without it; try a broader level, or a longer period."
        )
    return _table(measured, panel, products, settings.alpha)


def _cuts(baskets: Baskets, trading: Trading) -> tuple[Spells, Floats | None]:
    problem = "The orders have no discounts or products' prices to find promotions by"
    for depth in depths(baskets, trading):
        if len((spells := price_cuts(baskets, trading, depth)).item):
            _log.info(f"Took the price cuts of {len(np.unique(spells.item)):,} items as their promotions.")
            return spells, depth
        problem = "No product's price dips for some days or weeks and comes back"
    raise SettingError(f"{problem}; give a table of promotions.")


class _Panel:
    """The products that sell enough, numbered as in `codes`, by week and group of stores."""

    def __init__(
        self,
        items: Baskets,
        products: Baskets,
        product_of: Numbers,
        trading: Trading,
        spells: Spells,
        depth: Floats | None,
    ) -> None:
        self.codes = np.flatnonzero(products.counts >= _FEWEST_A_WEEK * (trading.weeks()[-1] + 1))
        number = np.full(products.n_items + 1, -1)
        number[self.codes] = np.arange(len(self.codes))
        member = number[product_of]
        weight = items.counts / np.maximum(np.bincount(member + 1, items.counts)[member + 1], 1)
        self._exposure, week, group = exposure(spells, trading, member, weight)
        self._shape = self._exposure.shape[1:]
        cell = week[trading.day] * self._shape[1] + group[trading.store]
        self._orders = np.bincount(cell, minlength=np.prod(self._shape)).reshape(self._shape)
        self._sharpen(np.bincount(member[items.counts > 0] + 1, minlength=1)[1:] > 1)
        weekly = (self._exposure * self._orders).sum(2) / self._orders.sum(1)
        self.weeks = np.maximum(weekly.sum(1).round(), 1).astype(np.int64)
        self._recurs = _recurs(self._exposure, self._orders)

        in_cell, in_store = one_hot(cell, self._orders.size), one_hot(trading.store, len(group))
        holds = incidence(products)[:, self.codes]
        self._sold = (holds.T @ in_cell).toarray()
        rates = (holds.T @ in_store).toarray() / np.maximum(trading.orders.sum(1), 1)
        self._usual = rates @ (in_store.T @ in_cell)
        self.basis, money = earnings(products)
        self._money = (incidence(products, money)[:, self.codes].T @ in_cell).toarray()
        self._depth = None if depth is None else _weekly_depth(items, depth, member, week[trading.day])
        self._others = self._related(holds, products.catalogue[self.codes], levels(products))

    def _sharpen(self, has_several: NDArray[np.bool_]) -> None:
        """Some of a category is always on promotion. It counts as promoted when more is than on average."""
        shares = self._exposure[has_several]
        mean = (shares * self._orders).sum((1, 2), keepdims=True) / self._orders.sum()
        self._exposure[has_several] = shares > mean + 1e-4

    def _related(self, holds: csr_array, catalogue: pl.DataFrame, tree: list[str]) -> Iterator[Numbers]:
        """For each product, the promoted ones to test on it: the best sellers of its type or category,
        then those that it is most often bought with."""
        promoted, counts = np.flatnonzero(self._recurs), holds.sum(0)
        most = max(_PAIRS // max(len(counts), 1), _FEWEST_OTHERS)
        columns = [catalogue[name] for name in ("type", *tree) if name in catalogue.columns]
        kinds = [column.rank("dense").cast(pl.Float64).to_numpy() for column in columns]
        by_item, with_promoted = holds.T.tocsr(), holds[:, promoted]
        for first in range(0, len(counts), 256):
            for own, together in enumerate((by_item[first : first + 256] @ with_promoted).toarray(), first):
                expected = counts[promoted] * together.sum() / max(counts[promoted].sum(), 1)
                companions = np.argsort((expected - together) / np.sqrt(expected + 1), kind="stable")
                kin = sum((kind[promoted] == kind[own] for kind in kinds), np.zeros(len(promoted)))
                rivals = np.argsort(-kin, kind="stable")[: min(np.count_nonzero(kin > 0), most // 2 + 1)]
                ranked = dict.fromkeys(promoted[[*rivals, *companions[: most + 1]]].tolist())
                yield np.array([other for other in ranked if other != own][:most], np.int64)

    def effects(self) -> Iterator[Floats]:
        """For each product, a row of `_MEASURED` for each effect on it."""
        for product, others in enumerate(self._others):
            sold = self._sold[product].reshape(self._shape)
            first, last = np.flatnonzero(sold.any(1))[[0, -1]]
            if last - first + 1 >= _FEWEST_WEEKS:
                yield self._effects_on(product, others, slice(first, last + 1))

    def _effects_on(self, product: int, others: Numbers, on_sale: slice) -> Floats:
        sold, usual = (each[product].reshape(self._shape)[on_sale] for each in (self._sold, self._usual))
        orders = self._orders[on_sale]
        sales = WeeklySales(sold, usual * sold.sum() / usual.sum(), sold.sum() / orders.sum())
        exposures = self._exposure[[product, *others], on_sale].astype(np.float64).clip(0, 1)
        own, none = exposures[:1], exposures[:0]
        # The product's own price is part of its own promotion, but must not be credited to another's.
        price = none if self._depth is None else self._depth[product, on_sale, None] * np.ones_like(own)
        fit = Regression(sales, own, price)
        found, kept = with_others(fit, exposures[1:])
        itself = Regression(sales, np.concatenate([own, exposures[1:][kept]]), none, fit).estimates()
        value, error, freedom = np.column_stack([np.array(itself)[:, 0], np.array(found)])
        if len(price):
            error[1:][(value[1:] > np.log(2)) & _were_cheaper(price[0], sold, exposures[1:])] = np.inf

        rise = np.expm1(value.clip(-30, 30))[:, None, None] * exposures
        extra, items = (sold * rise / (1 + rise)).sum((1, 2)), np.array([product, *others])
        shared_with = np.zeros(len(items), np.int64)
        for row in (rows := [other + 1 for other in kept]):
            # Another that ran alongside shares the effect, unless the orders rule out that it had all of it.
            alike = _ran_alongside(exposures, row, orders) & (np.abs(value - value[row]) < 2 * error)
            alike[[0, *rows]], alike[row] = False, True
            sizes = self._sold[items[alike]].sum(1)
            extra[alike], shared_with[alike] = extra[row] * sizes / sizes.sum(), alike.sum() - 1
            value[alike], error[alike] = value[row], error[row]

        money = self._money[product].reshape(self._shape)[on_sale]
        gains = extra * money.sum() / sold.sum()
        gains[0] = _own_gain(money, sold, own[0], rise[0], extra[0])
        columns = items, np.full(len(items), product), value, error, freedom, extra, gains, shared_with
        return np.column_stack(columns)[np.isfinite(error)]


def _recurs(exposure: NDArray[np.float32], orders: Numbers) -> NDArray[np.bool_]:
    """Whether promotions began in two weeks at least. Once, any coincidence would pass for a side effect."""
    begun = (np.diff(exposure, axis=1, prepend=np.float32(0)).clip(0) * orders).sum(2) / orders.sum(1)
    return (begun.sum(1) >= 1.5 * begun.max(1, initial=0)) & (begun.sum(1) > 0)


def _weekly_depth(items: Baskets, depth: Floats, member: Numbers, week: Numbers) -> Floats:
    """By product and week, the mean share taken off its lines."""
    shape = member.max(initial=-1) + 2, week.max() + 1
    cell = (member[items.codes] + 1) * shape[1] + week.repeat(items.sizes)
    off, lines = (np.bincount(cell, each, shape[0] * shape[1]).reshape(shape)[1:] for each in (depth, None))
    return carried_on(off / np.where(lines > 0, lines, np.nan))


def _own_gain(money: Floats, sold: Floats, exposed: Floats, rise: Floats, extra: float) -> float:
    """All that it made, less what it would have made with no promotion, at an ordinary order's worth."""
    promoted = sold * (exposed + rise) / (1 + rise)
    kinds = np.column_stack([(sold - promoted).ravel(), promoted.ravel()])
    weight = 1 / np.sqrt(np.maximum(sold.ravel(), 1))
    if np.isnan(money).any():
        return np.nan
    ordinary = np.linalg.lstsq(kinds * weight[:, None], money.ravel() * weight)[0][0]
    return money.sum() - ordinary * (sold.sum() - extra)


def _were_cheaper(depth: Floats, sold: Floats, exposures: Floats) -> NDArray[np.bool_]:
    """Whether the product cost less under each promotion. If it then doubled, it was part of the deal."""
    during, otherwise = (
        (lines * depth).sum((1, 2)) / np.maximum(lines.sum((1, 2)), 1e-9)
        for lines in (sold * exposures, sold * (1 - exposures))
    )
    return during - otherwise >= CUT


def _ran_alongside(exposures: Floats, row: int, orders: Numbers) -> NDArray[np.bool_]:
    """Whether each promotion ran at nearly the same times and places as that of this row."""
    covariance = np.cov(exposures.reshape(len(exposures), -1), fweights=orders.ravel())
    return covariance[row] > 0.8 * np.sqrt(covariance[row, row] * covariance.diagonal())


def _table(measured: pl.DataFrame, panel: _Panel, products: Baskets, alpha: float) -> pl.DataFrame:
    """Own effects are mostly real, so they are tested apart: among the others they would lower the bar."""
    item, affected = measured.select(pl.col("item", "affected").cast(pl.Int64)).to_numpy().T
    value, error, freedom = measured.select("value", "error", "freedom").to_numpy().T
    is_own, p, q = item == affected, Estimates(value, error, freedom).p, np.empty(len(item))
    for family in (is_own, ~is_own):
        q[family] = np.nan_to_num(q_values(np.log(np.maximum(p[family], 1e-300) * family.sum()), 1), nan=1)
    _log.info(f"Tested {is_own.sum():,} own effects, and {(~is_own).sum():,} on other products.")
    reach, ids = stdtrit(freedom, 0.975) * error, products.ids.gather(panel.codes)
    kind = np.select([is_own, value > 0], ["own", "halo"], "cannibalisation")
    table = pl.DataFrame({"item": ids[item], "affected": ids[affected], "effect": kind}).with_columns(
        uplift=np.expm1(value),
        uplift_low=np.expm1(value - reach),
        uplift_high=np.expm1((value + reach).clip(None, 30)),
        q_value=q,
        clear=q <= alpha,
        weeks=panel.weeks[item],
        shared_with=measured["shared_with"].cast(pl.Int64),
        extra_orders=measured["extra_orders"].round().cast(pl.Int64),
        gain=measured["gain"].fill_nan(None).round(2),
    )
    own = pl.col("effect") == "own"
    # A price cut surely costs. A gain with no clear rise is luck, or bulk orders at bulk prices.
    table = table.with_columns(gain=pl.when(pl.col("clear") | (pl.col("gain") <= 0)).then("gain"))
    known = own.any() & pl.col("gain").is_not_null().all()
    table = table.filter(own | pl.col("clear")).with_columns(
        net_gain=pl.when(known.over("item")).then(pl.col("gain").sum().over("item")).round(2),
        basis=pl.lit(panel.basis, pl.String),
    )
    keys = ~pl.col("clear").any().over("item"), -pl.col("net_gain"), pl.col("q_value").min().over("item")
    return table.sort(*keys, "item", ~own, "q_value", "affected", nulls_last=True)
