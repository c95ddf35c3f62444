"""The one learner of the blend: signals that are sensible as they stand, each times a learned factor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Loss = Callable[[Matrix], tuple[float, Matrix]]
"""Adjusted signals -> the loss, and its slope for each of them."""

_CAUTION = 6.0  # pulls each factor towards 1, so that thin evidence changes little
_LIMIT = 8.0  # on a factor's logarithm


@dataclass(frozen=True)
class Signals:
    """For each of some entries (the columns), a few signals, and the features that say how far to trust them."""

    values: Matrix
    features: Matrix

    @classmethod
    def of(cls, values: list[Any], features: Mapping[str, Any]) -> Self:
        return cls(np.array(values, np.float32), np.array(list(features.values()), np.float32))

    def take(self, entries: NDArray[np.integer]) -> "Signals":
        return Signals(self.values.take(entries, axis=1), self.features.take(entries, axis=1))

    def only(self, signals: slice) -> "Signals":
        return Signals(self.values[signals], self.features)


@dataclass(frozen=True)
class Adjustment:
    """signal * exp(slopes . features + intercept). A factor is always above 0, so evidence keeps its sign."""

    slopes: Matrix | None = None
    intercepts: Matrix | None = None

    def __call__(self, signals: Signals) -> Matrix:
        if self.slopes is None:
            return signals.values
        return signals.values * np.exp(
            (self.slopes @ signals.features + self.intercepts).clip(-_LIMIT, _LIMIT)
        )

    @classmethod
    def fit(cls, signals: Signals, loss: Loss, steps: int = 30) -> Self:
        from scipy.optimize import minimize

        mean = signals.features.mean(axis=1, keepdims=True)
        scale = np.maximum(signals.features.std(axis=1, keepdims=True), 0.1)
        standard = Signals(signals.values, (signals.features - mean) / scale)
        shape = (len(signals.values), len(signals.features) + 1)

        def unpack(flat: NDArray[np.float64]) -> tuple[Matrix, Matrix]:
            parameters = flat.reshape(shape).astype(np.float32)
            return parameters[:, 1:], parameters[:, :1]

        def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            adjusted = cls(*unpack(flat))(standard)
            value, slope = loss(adjusted)
            pull = slope * adjusted
            gradient = np.column_stack((pull.sum(axis=1), pull @ standard.features.T)).ravel()
            return value + _CAUTION * flat @ flat, gradient + 2 * _CAUTION * flat

        options = {"maxiter": steps, "maxfun": steps}
        found = minimize(objective, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options)
        slopes, intercepts = unpack(found.x)
        slopes = slopes / scale.T
        return cls(slopes, intercepts - slopes @ mean)
