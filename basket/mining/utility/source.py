"""Baskets as rows with whole numbers for money, so that a sum is exact, in whatever order it is taken."""

import logging
from math import floor, isfinite, log10

import numpy as np
from numpy.typing import NDArray

from basket.data import Baskets
from basket.data.chunking import row_chunks
from basket.errors import InputError, SettingError
from basket.jit.decorators import inline, kernel
from basket.jit.machine import int32s, int64s
from basket.jit.memory import address, allocate
from basket.jit.threads import parallel_map
from basket.mining.constraints import Constraints
from basket.mining.search import check_size
from basket.mining.utility.projection import ValuedRows

_DIGITS = 15
"""Of the sum of all money in units. A float keeps that many, so a result's utility serves as a threshold."""
_ROUNDING = 2.0**-22
"""How far, in proportion, a line's float32 may lie from the decimal that it stands for."""
_OPTIONAL, _REQUIRED, _EXCLUDED = range(3)
_CHUNK = 1 << 17


class UtilityInput:
    """The baskets that hold the required items, as the class from which the root is projected."""

    def __init__(self, baskets: Baskets, utility: str, constraints: Constraints) -> None:
        roles = np.full(baskets.n_items, _OPTIONAL, np.int8)
        roles[_without_cost(baskets, constraints) if utility == "margin" else []] = _EXCLUDED
        roles[list(constraints.without)], roles[list(constraints.containing)] = _EXCLUDED, _REQUIRED
        self.scale = _scale(_columns(baskets, utility))
        """Units in one of the currency."""
        self.required = constraints.containing
        baskets = constraints.narrow(baskets)
        self.lines, n_baskets = len(baskets.codes), len(baskets)
        check_size(self.lines + n_baskets)

        size = self.lines + 2 * n_baskets
        items, spans = np.arange(baskets.n_items, dtype=np.int32), allocate(n_baskets, np.int64)
        self._arrays = items, allocate(size, np.int32), allocate(size, np.int64), spans
        items_at, cells_at, values_at, spans_at = map(address, self._arrays)
        rows = ValuedRows(items_at, 0, cells_at, values_at, spans_at, baskets.n_items, n_baskets, 0, 0)
        money, *costs = _columns(baskets, utility)
        columns = baskets.offsets, baskets.codes, money, costs[0] if costs else money[:0]
        sums = parallel_map(
            lambda chunk: _lay_out(*columns, roles, self.scale, chunk[0].start, chunk[0].stop, rows),
            row_chunks(baskets.offsets, _CHUNK),
        )
        required, gains, losses = map(sum, zip(*sums, strict=True))
        self.rows = rows._replace(utility=required)
        self.lowest, self.highest = losses, gains
        """Every set's utility lies within these."""


def _columns(baskets: Baskets, utility: str) -> list[NDArray[np.float32]]:
    """Each line's utility, or its revenue and its cost."""
    values = baskets.values
    if utility == "quantity":
        return [values["quantity"] if "quantity" in values else np.ones(len(baskets.codes), np.float32)]
    return [values["revenue"], values["cost"]] if utility == "margin" else [values["revenue"]]


def _without_cost(baskets: Baskets, constraints: Constraints) -> NDArray[np.int32]:
    """The items that have no margin, since a line of theirs has no cost."""
    codes = np.unique(baskets.codes[np.isnan(baskets.values["cost"])])
    fix = "give costs in the catalogue, or a rate with --margin"
    if required := set(constraints.containing).intersection(codes.tolist()):
        raise SettingError(f"The item {baskets.ids[min(required)]!r} has no cost; {fix}.")
    if len(codes):
        items = f"{len(codes):,} item{'s' * (len(codes) > 1)}"
        logging.getLogger("basket").warning(f"Left out {items} with no cost; {fix}.")
    return codes


def _scale(columns: list[NDArray[np.float32]]) -> int:
    total = sum(float(np.nansum(np.abs(column), dtype=np.float64)) for column in columns)
    if not isfinite(total) or total >= 10**_DIGITS:
        raise InputError(
            f"The amounts add up to {total:.3g}, past the limit of 1e{_DIGITS}; give them in thousands."
        )
    return 10 ** (_DIGITS - 1 - floor(log10(max(total, 1))))


@inline
def _in_units(value: float, scale: int) -> int:
    """The amount as it was written: in cents if it is that, or else with as few more decimals as it takes."""
    if value != value:
        return 0
    power = min(100, scale)
    while power < scale and abs(np.rint(value * power) - value * power) > abs(value * power) * _ROUNDING:
        power *= 10
    return int(np.rint(value * power)) * int(scale / power)


@kernel
def _lay_out(
    offsets: NDArray[np.int64],
    codes: NDArray[np.int32],
    money: NDArray[np.float32],
    costs: NDArray[np.float32],
    roles: NDArray[np.int8],
    scale: int,
    first: int,
    last: int,
    rows: ValuedRows,
) -> tuple[int, int, int]:
    """Write the baskets `first` to `last`. The required items stand as one member at the end of each.

    Returns the utility of those items, all gains, and all losses.
    """
    cells, values = int32s(rows.cells), int64s(rows.values)
    all_required = gains = losses = 0
    for basket in range(first, last):
        start = offsets[basket] + 2 * basket
        cells[start], values[start], end, required = 1, 0, start + 1, 0
        for line in range(offsets[basket], offsets[basket + 1]):
            role, value = roles[codes[line]], _in_units(np.float64(money[line]), scale)
            if len(costs):
                value -= _in_units(np.float64(costs[line]), scale)
            cells[end], values[end] = codes[line], value
            end, required = end + (role == _OPTIONAL), required + value * (role == _REQUIRED)
            gains, losses = gains + max(value, 0), losses + min(value, 0)
        values[end], int64s(rows.spans)[basket] = required, start << 32 | end
        all_required += required
    return all_required, gains, losses
