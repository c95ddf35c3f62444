"""Fisher's exact test, in logarithms so that the smallest chances stay apart."""

from math import exp, inf, lgamma, log, log1p

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basket.jit.decorators import kernel, step


def log_tails(both: ArrayLike, left: ArrayLike, right: ArrayLike, total: ArrayLike) -> NDArray[np.float64]:
    """`log_tail` of each row."""
    counts = np.array(np.broadcast_arrays(both, left, right, total), np.float64, order="C")
    result = np.empty(counts.shape[1:])
    _fill(counts.reshape(4, -1), result.reshape(-1))
    return result


@kernel
def _fill(counts: NDArray[np.float64], result: NDArray[np.float64]) -> None:
    for row in range(len(result)):
        result[row] = log_tail(counts[0, row], counts[1, row], counts[2, row], counts[3, row])


@step
def log_tail(both: float, left: float, right: float, total: float) -> float:
    """ln P(X >= both), where X counts the overlap of `left` and `right` random baskets among `total`."""
    if both <= max(0.0, left + right - total):
        return 0.0
    below_mean = both * total <= left * right
    if below_mean:  # sum the other tail, whose terms fall: overlaps with the baskets that lack the right side
        both, right = left - both + 1, total - right
    neither = total - left - right + both
    first = lgamma(left + 1) + lgamma(total - left + 1) + lgamma(right + 1) + lgamma(total - right + 1)
    first -= lgamma(total + 1) + lgamma(both + 1) + lgamma(neither + 1)
    first -= lgamma(left - both + 1) + lgamma(right - both + 1)
    term = terms = 1.0
    while term > 1e-17 * terms:
        term *= (left - both) * (right - both) / ((both + 1) * (neither + 1))
        terms, both, neither = terms + term, both + 1, neither + 1
    tail = min(first + log(terms), 0.0)
    return log1p(-exp(tail)) if below_mean else tail


@step
def log_tail_floor(both: float, left: float, right: float, total: float) -> float:
    """Never above `log_tail`, and far quicker: a Poisson-like bound on the chance of exactly `both`."""
    if left + right >= total:
        return -inf
    rate = (left - both + 1) * (right - both + 1) / total
    return both * log(rate) - lgamma(both + 1) - left * right / (total - left - right)
