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
_LIMIT = 8.0  # on a factor's logarithm


@dataclass(frozen=True)
class Signals:
    """A few signals for each of many entries (the columns), and features that say how far to trust them."""

    values: Matrix
    features: Matrix

    @classmethod
    def of(
        cls,
        values: list[Any],
        features: Mapping[str, Callable[[], Any]],
        products: Iterable[tuple[str, str]] = (),
    ) -> Self:
        """Features are worked out one at a time, in single precision. Those of `products` are multiplied."""
        names, pairs = list(features), list(products)
        matrix = np.empty((len(names) + len(pairs), len(values[0])), np.float32)
        for row, feature in zip(matrix, features.values(), strict=False):
            row[:] = feature()
        for row, (one, other) in zip(matrix[len(names) :], pairs, strict=True):
            np.multiply(matrix[names.index(one)], matrix[names.index(other)], out=row)
        return cls(np.array(values, np.float32), matrix)

    def take(self, entries: NDArray[np.integer]) -> "Signals":
        return Signals(self.values.take(entries, axis=1), self.features.take(entries, axis=1))

    def only(self, signals: slice) -> "Signals":
        return Signals(self.values[signals], self.features)


@dataclass(frozen=True)
class Adjustment:
    """signal * exp(slopes . features + intercept). A factor is always above 0, so evidence keeps its sign."""

    slopes: Matrix | None = None
    intercepts: Matrix | None = None

    @property
    def fitted(self) -> bool:
        return self.slopes is not None

    def __call__(self, signals: Signals) -> Matrix:
        if self.slopes is None or self.intercepts is None:
            return signals.values
        logs = self.slopes @ signals.features
        logs += self.intercepts
        np.exp(logs.clip(-_LIMIT, _LIMIT, out=logs), out=logs)
        return np.multiply(logs, signals.values, out=logs)

    @classmethod
    def fit(cls, signals: Signals, loss: Loss, steps: int = 30) -> Self:
        mean = signals.features.mean(axis=1, keepdims=True)
        features = signals.features - mean
        # Features overlap heavily. In coordinates where they do not, the search needs far fewer steps.
        variances, axes = np.linalg.eigh((features @ features.T).astype(np.float64) / features.shape[1])
        whiten = (axes / np.sqrt(variances.clip(0) + _FLAT)).astype(np.float32) @ axes.T.astype(np.float32)
        standard = Signals(signals.values, whiten @ features)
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
