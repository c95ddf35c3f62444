"""The one learner of the blend: signals that are sensible as they stand, each times a learned factor."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Matrix = NDArray[np.float32]
Loss = Callable[[Matrix], tuple[float, NDArray[Any]]]
"""Adjusted signals -> the loss, and its slope for each of them."""

_CAUTION = 6.0  # pulls each factor towards 1, so that thin evidence changes little
_FLAT = 0.05  # a direction in which the features vary less than this is hardly used
_AT_ONCE = 1 << 15
_LIMIT = 8.0  # on a factor's logarithm


@dataclass(frozen=True)
class Signals:
    """A few signals for each of many entries (the columns), and features that say how far to trust them."""

    values: Matrix
    features: Matrix
    products: tuple[tuple[int, int], ...] = ()
    """Pairs of features whose product is a feature too."""

    @classmethod
    def of(
        cls,
        values: list[Any],
        features: Mapping[str, Callable[[], Any]],
        products: Iterable[tuple[str, str]] = (),
    ) -> Self:
        """Features are worked out one at a time, and kept at half their width."""
        matrix, names = np.empty((len(features), len(values[0])), np.float32), list(features)
        for row, feature in zip(matrix, features.values(), strict=True):
            row[:] = feature()
        pairs = tuple((names.index(one), names.index(other)) for one, other in products)
        return cls(np.array(values, np.float32), matrix, pairs)

    def take(self, entries: NDArray[np.integer]) -> "Signals":
        return Signals(self.values.take(entries, axis=1), self.features.take(entries, axis=1), self.products)

    def only(self, signals: slice) -> "Signals":
        return Signals(self.values[signals], self.features, self.products)

    def all_features(self, entries: slice = slice(None)) -> Matrix:
        plain = self.features[:, entries]
        return (
            np.vstack((plain, *(plain[i] * plain[j] for i, j in self.products))) if self.products else plain
        )


@dataclass(frozen=True)
class Adjustment:
    """signal * exp(slopes . features + intercept). A factor is always above 0, so evidence keeps its sign."""

    slopes: Matrix | None = None
    intercepts: Matrix | None = None

    @property
    def fitted(self) -> bool:
        return self.slopes is not None

    def __call__(self, signals: Signals) -> Matrix:
        adjusted = signals.values.copy()
        if self.slopes is not None and self.intercepts is not None:
            for first in range(0, adjusted.shape[1], _AT_ONCE):
                part = slice(first, first + _AT_ONCE)
                logs = self.slopes @ signals.all_features(part) + self.intercepts
                adjusted[:, part] *= np.exp(logs.clip(-_LIMIT, _LIMIT))
        return adjusted

    @classmethod
    def fit(cls, signals: Signals, loss: Loss, steps: int = 30) -> Self:
        features = signals.all_features()
        mean = features.mean(axis=1, keepdims=True)
        # Features overlap heavily. In coordinates where they do not, the search needs far fewer steps.
        variances, axes = np.linalg.eigh(np.cov(features, bias=True))
        whiten = (axes / np.sqrt(variances.clip(0) + _FLAT)).T.astype(np.float32)
        standard = Signals(signals.values, whiten @ (features - mean))
        shape = (len(signals.values), len(features) + 1)

        def unpack(flat: NDArray[np.float64]) -> tuple[Matrix, Matrix]:
            parameters = flat.reshape(shape).astype(np.float32)
            return parameters[:, 1:], parameters[:, :1]

        def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            adjusted = cls(*unpack(flat))(standard)
            value, slope = loss(adjusted)
            pull = slope * adjusted
            gradient = np.column_stack((pull.sum(axis=1), pull @ standard.features.T)).ravel()
            return value + _CAUTION * float(flat @ flat), gradient + 2 * _CAUTION * flat

        options = {"maxiter": steps, "maxfun": steps}
        found = minimize(objective, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options)
        slopes, intercepts = unpack(found.x)
        slopes = slopes @ whiten
        return cls(slopes, intercepts - slopes @ mean)
