"""One product's orders, by week and group of stores, against the promotions that may move them.

    expected orders = usual orders x trend(week) x level(stores) x the product of (1 + uplift x exposure)

This is fitted as a Poisson regression, but its errors are not Poisson's. Each week has a shock of its own,
which may linger. A variance is the larger of what such shocks imply and what the weeks' own residuals show
(the sandwich estimate), so neither a quiet history nor one freak week makes an effect clear.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import toeplitz
from scipy.special import stdtr

from basket.analysis.differences import Floats

_WEEKS_A_KNOT = 9
_RIDGE = 0.1
"""A faint pull of every coefficient towards 0, which keeps it finite where nothing sold."""
_WORTH_A_FIT, _WORTH_KEEPING = 0.02, 0.001
"""The p-values at which another product's promotion is fitted in full, and then allowed for."""
_MOST_FITS = 6
_LEAST_APART = 0.1
"""A promotion is measured only if trend and other promotions leave this share of its variation."""


class Estimates(NamedTuple):
    """Of ln(1 + uplift). The error is infinite where the orders cannot tell."""

    value: Floats
    error: Floats
    freedom: Floats

    @property
    def p(self) -> Floats:
        return 2 * stdtr(self.freedom, -np.abs(self.value) / self.error)


class WeeklySales(NamedTuple):
    """Arrays are by week and group of stores, after any first axis."""

    orders: Floats
    """Those with the product."""
    usual: Floats
    """The same, were each store to sell it at its mean rate."""
    share: float
    """Of all orders."""


class Regression:
    """The regression on some promotions' exposures, and on further controls that are not reported."""

    def __init__(
        self, sales: WeeklySales, exposures: Floats, controls: Floats, start: Self | None = None
    ) -> None:
        self.sales, self.exposures, self.controls = sales, exposures, controls
        weeks, groups = sales.orders.shape
        fixed = np.concatenate([_trend(weeks, groups), controls]).reshape(-1, weeks * groups)
        exposed, orders = exposures.reshape(-1, weeks * groups), sales.orders.ravel()
        self._fixed = len(fixed)
        self._coefficients = beta = np.zeros(len(fixed) + len(exposed))
        if start is not None:
            trend, promotions = len(fixed) - len(controls), start._coefficients[start._fixed :]
            beta[:trend] = start._coefficients[:trend]
            beta[len(fixed) : len(fixed) + len(promotions)] = promotions
        for _ in range(30):
            lift = np.exp(beta[len(fixed) :, None])
            factors = 1 + (lift - 1) * exposed
            mean = sales.usual.ravel() * np.exp(beta[: len(fixed)] @ fixed) * factors.prod(0)
            slopes = np.concatenate([fixed, lift * exposed / factors])
            inverse = np.linalg.inv((slopes * mean) @ slopes.T + _RIDGE * np.eye(len(beta)))
            score = slopes @ (orders - mean) - _RIDGE * beta
            step = inverse @ score
            beta += step / max(np.abs(step).max(), 1)
            if step @ score < 0.05:
                break
        self._mean, self._slopes, self._inverse = mean, slopes, inverse
        self._residuals = orders - mean * (1 + step @ slopes)
        self._measure_noise()

    def _by_week(self, cells: Floats) -> Floats:
        return cells.reshape(*cells.shape[:-1], *self.sales.orders.shape).sum(-1)

    def _measure_noise(self) -> None:
        """Split the residuals' variance into that of cells and the shocks of whole weeks, by moments."""
        mean, residuals = self._mean, self._residuals
        weekly, surplus = np.maximum(self._by_week(mean), 1e-9), self._by_week(residuals)
        sums = self._by_week(self._slopes * mean)
        leverage = ((self._inverse @ sums) * sums).sum(0) / weekly
        self._kept = np.maximum(1 - leverage, 0.05)
        self._freedom = max(self._kept.sum(), 1)

        self._dispersion = max(1 - self.sales.share, 0.01)
        groups = self.sales.orders.shape[1]
        if groups > 1:
            within = residuals - mean * (surplus / weekly).repeat(groups)
            expected = mean * (1 - mean / weekly.repeat(groups)) * (1 - 1 / len(weekly))
            self._dispersion = max(within @ within / max(expected.sum(), 1e-9), self._dispersion)
        shock = ((surplus**2 / weekly).sum() - self._dispersion * self._kept.sum()) / (weekly @ self._kept)
        standard = surplus / np.sqrt(self._dispersion * weekly + max(shock, 0) * weekly**2)
        # Fitting a trend lowers the residuals' correlation by about the share of the weeks that it uses up.
        lingering = standard[1:] @ standard[:-1] / max(standard @ standard, 1e-9) + leverage.mean()
        self._shock = max(shock, 0)
        self._correlation = toeplitz(np.clip(lingering, 0, 0.8) ** np.arange(len(weekly)))

    def _errors(self, influence: Floats, residuals: Floats) -> Floats:
        """`influence` says by how much one more order in each cell would move each estimate."""
        weekly = self._by_week(influence * self._mean)
        implied = self._dispersion * (influence**2 @ self._mean)
        implied += self._shock * ((weekly @ self._correlation) * weekly).sum(1)
        shown = (self._by_week(influence * residuals) ** 2 / self._kept).sum(1)
        return np.sqrt(np.maximum(implied, shown))

    def _is_apart(self, slopes: Floats, information: Floats) -> Floats:
        variation = slopes**2 @ self._mean - (slopes @ self._mean) ** 2 / self._mean.sum()
        return (information > _LEAST_APART * variation) & (variation > 1)

    def estimates(self) -> Estimates:
        """Of the promotions in the fit."""
        rows = slice(self._fixed, None)
        error = self._errors(self._inverse[rows] @ self._slopes, self._residuals)
        is_apart = self._is_apart(self._slopes[rows], 1 / self._inverse.diagonal()[rows] - _RIDGE)
        freedom = np.full(len(error), self._freedom)
        return Estimates(self._coefficients[rows], np.where(is_apart, error, np.inf), freedom)

    def first_steps(self, exposures: Floats) -> Estimates:
        """What adding each of these promotions would give, to first order: near enough for a small effect."""
        exposed = exposures.reshape(len(exposures), len(self._mean))
        apart = exposed - (exposed @ (self._slopes * self._mean).T) @ self._inverse @ self._slopes
        information = np.maximum((apart * exposed) @ self._mean, 1e-9)
        influence = apart / information[:, None]
        value = influence @ self._residuals
        error = self._errors(influence, self._residuals - value[:, None] * apart * self._mean)
        error = np.where(self._is_apart(exposed, information), error, np.inf)
        return Estimates(value, error, np.full(len(value), self._freedom))

    def plus(self, exposure: Floats) -> "Regression":
        return Regression(self.sales, np.concatenate([self.exposures, exposure[None]]), self.controls, self)


def with_others(fit: Regression, others: Floats) -> tuple[Estimates, list[int]]:
    """The effect of each of the other promotions, given those that matter, and which those are.

    They are taken into the fit one at a time, the clearest first.
    """
    kept: list[int] = []
    tried: dict[int, list[float]] = {}
    found = fit.first_steps(others)
    for _ in range(min(_MOST_FITS, len(others), len(fit.sales.orders) // 6)):
        p = found.p
        p[[*kept, *tried]] = 1
        if p[best := int(p.argmin())] > _WORTH_A_FIT:
            break
        wider = fit.plus(others[best])
        if (estimates := wider.estimates()).p[-1] < _WORTH_KEEPING:
            fit, kept, tried, found = wider, [*kept, best], {}, wider.first_steps(others)
        else:
            tried[best] = [column[-1] for column in estimates]
    table = np.array(found)
    for other, row in tried.items():
        table[:, other] = row
    if kept:
        table[:, kept] = np.array(fit.estimates())[:, -len(kept) :]
    return Estimates(*table), kept


@cache
def _trend(weeks: int, groups: int) -> Floats:
    """A cubic spline over the weeks, and a level for each group of stores."""
    knots = np.pad(np.linspace(0, weeks - 1, max(round(weeks / _WEEKS_A_KNOT), 1) + 1), 3, mode="edge")
    spline = BSpline.design_matrix(np.arange(weeks), knots, 3).toarray().T
    levels = np.eye(groups)[1:, None, :].repeat(weeks, 1)
    return np.concatenate([spline[:, :, None].repeat(groups, 2), levels])
