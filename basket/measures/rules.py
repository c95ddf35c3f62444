"""Interest measures of a rule. Of `total` baskets, `left` hold its antecedent, `right` its consequent
and `both` the two. Each formula takes float arrays; where it is undefined it gives NaN or infinity.
"""

import numpy as np

from basket.errors import unknown
from basket.measures import scores
from basket.measures.scores import Count, Formula, confidence, lift

_Z = 1.959963984540054
"""Intervals are two-sided, at 95%."""


def support(both: Count, left: Count, right: Count, total: Count) -> Count:
    return both / total


def antecedent_support(both: Count, left: Count, right: Count, total: Count) -> Count:
    return left / total


def consequent_support(both: Count, left: Count, right: Count, total: Count) -> Count:
    return right / total


def representativity(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The share of baskets in which the rule's items are known to be there or not: all of them."""
    return np.ones_like(both)


def leverage(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Support minus the support expected by chance (Piatetsky-Shapiro, 1991)."""
    return (both * total - left * right) / (total * total)


def conviction(both: Count, left: Count, right: Count, total: Count) -> Count:
    """How many times as often the rule would fail by chance (Brin et al., 1997). May be infinite."""
    return np.where(both == left, np.inf, left * (total - right) / (total * (left - both)))


def zhangs_metric(both: Count, left: Count, right: Count, total: Count) -> Count:
    """From -1 (never together) to 1 (the consequent comes only with the antecedent) (Zhang, 2000)."""
    scale = np.maximum(both * (total - left), left * (right - both))
    return np.where(scale == 0, 0.0, (both * total - left * right) / scale)


def certainty(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The share of the way from the consequent's support to 1 that confidence has gone."""
    return np.where(right == total, 0.0, (both * total - left * right) / (left * (total - right)))


def kulczynski(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The mean of the confidences in the two directions."""
    return (both / left + both / right) / 2


def imbalance_ratio(both: Count, left: Count, right: Count, total: Count) -> Count:
    """0 when both sides sell equally often, near 1 when one dwarfs the other (Wu, Chen and Han, 2010)."""
    return np.abs(left - right) / (left + right - both)


def odds_ratio(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The odds of the consequent with the antecedent, over its odds without."""
    return both * (total - left - right + both) / ((left - both) * (right - both))


def phi(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The correlation of the two sides."""
    return (both * total - left * right) / np.sqrt(left * (total - left) * right * (total - right))


def fisher_p(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The chance that independent sides meet this often or more: Fisher's exact test, one-sided."""
    from basket.measures.fisher import log_tails

    return np.exp(log_tails(both, left, right, total))


def confidence_low(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The lower end of Wilson's interval."""
    return (both + _Z**2 / 2 - _Z * np.sqrt(both * (left - both) / left + _Z**2 / 4)) / (left + _Z**2)


def confidence_high(both: Count, left: Count, right: Count, total: Count) -> Count:
    return 1 - confidence_low(left - both, left, right, total)


def lift_low(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The lower end of a normal interval around the logarithm of lift, by the delta method."""
    return lift(both, left, right, total) / _lift_margin(both, left, right, total)


def lift_high(both: Count, left: Count, right: Count, total: Count) -> Count:
    return lift(both, left, right, total) * _lift_margin(both, left, right, total)


def _lift_margin(both: Count, left: Count, right: Count, total: Count) -> Count:
    variance = 1 / both - 1 / left - 1 / right + (2 * lift(both, left, right, total) - 1) / total
    return np.exp(_Z * np.sqrt(np.maximum(variance, 0.0)))


FORMULAS: dict[str, Formula] = {
    formula.__name__: formula
    for formula in (
        support,
        confidence,
        lift,
        antecedent_support,
        consequent_support,
        representativity,
        leverage,
        conviction,
        zhangs_metric,
        scores.jaccard,
        certainty,
        kulczynski,
        scores.commonality,
        imbalance_ratio,
        odds_ratio,
        phi,
        scores.chi_square,
        scores.llr,
        fisher_p,
        confidence_low,
        confidence_high,
        lift_low,
        lift_high,
    )
}


def measure(name: str, both: Count, left: Count, right: Count, total: Count) -> Count:
    """A measure by its name, from counts of any number type."""
    if name not in FORMULAS:
        raise unknown("measure", name, FORMULAS)
    with np.errstate(divide="ignore", invalid="ignore"):
        return FORMULAS[name](*(np.asarray(count, np.float64) for count in (both, left, right, total)))
