"""How strongly a candidate item goes with a seed.

Of `total` baskets (or customers), `left` hold the seed, `right` the candidate and `both` the two. In the
words of significant terms, `left` is the size of the foreground and `total` that of the background.

Each formula is plain arithmetic on floats, with no branch, so that it runs on NumPy arrays and compiles
inside a kernel alike.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from basket.errors import SettingError, unknown

Count = Any  # a float, or an array of floats
Formula = Callable[[Count, Count, Count, Count], Count]


def commonality(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Amazon's commonality index, both / sqrt(left * right): the cosine of two sets of buyers."""
    return np.sqrt(both * both / (left * right))  # one division, so that equal ratios tie exactly


def terms(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Plain co-occurrence."""
    return both


def confidence(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The share of the seed's baskets that hold the candidate."""
    return both / left


def percentage(both: Count, left: Count, right: Count, total: Count) -> Count:
    """The share of the candidate's baskets that hold the seed."""
    return both / right


def lift(both: Count, left: Count, right: Count, total: Count) -> Count:
    """How many times as often the two occur together as they would by chance."""
    return both * total / (left * right)


def jaccard(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Of the baskets with either item, the share that hold both."""
    return both / (left + right - both)


def jlh(both: Count, left: Count, right: Count, total: Count) -> Count:
    """(p - q) * p / q: the candidate's rise from share q of the background to share p of the foreground."""
    p, q = both / left, right / total
    return (p - q) * (p / q)


def chi_square(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Pearson's statistic of the two-by-two table, without Yates's correction."""
    excess = both * total - left * right
    return total * excess * excess / np.maximum(left * (total - left) * (right * (total - right)), 1.0)


def mutual_information(both: Count, left: Count, right: Count, total: Count) -> Count:
    """What one item's presence tells of the other's, in bits."""
    return llr(both, left, right, total) / (2 * np.log(2.0) * total)


def llr(both: Count, left: Count, right: Count, total: Count) -> Count:
    """Dunning's log-likelihood ratio: twice the sum of observed * ln(observed / expected) over four cells."""
    cells = (
        cell_surprise(both, left, right, total)
        + cell_surprise(left - both, left, total - right, total)
        + cell_surprise(right - both, total - left, right, total)
        + cell_surprise(total - left - right + both, total - left, total - right, total)
    )
    return np.maximum(2 * cells, 0.0)


def gnd(both: Count, left: Count, right: Count, total: Count) -> Count:
    """exp(-D), where D is the normalised Google distance (Cilibrasi and Vitányi, 2007)."""
    apart = np.log(np.maximum(left, right) / np.maximum(both, 1.0))
    span = np.log(total / np.minimum(left, right))
    return (both > 0) * np.exp(-apart / np.maximum(span, 1e-300))


def cell_surprise(observed: Count, row: Count, column: Count, total: Count) -> Count:
    """observed * ln(observed / expected) for one cell of the table; 0 for an empty cell."""
    return observed * np.log(np.maximum(observed, 1.0) * total / np.maximum(row * column, 1.0))


def above_chance(both: Count, left: Count, right: Count, total: Count) -> Count:
    return both * total > left * right


BUILT_IN: tuple[Formula, ...] = (
    commonality,
    terms,
    confidence,
    percentage,
    lift,
    jaccard,
    jlh,
    gnd,
    chi_square,
    mutual_information,
    llr,
)
TWO_SIDED = (chi_square, mutual_information, llr)
"""These are as high for items that shun each other, so such pairs are dropped unless asked for."""

_formulas = {formula.__name__: formula for formula in BUILT_IN}


def register_score(formula: Formula) -> Formula:
    """Make `formula(both, left, right, total)` a score under its own name. Works as a decorator.

    It is called with float arrays, from several threads, and returns one score for each pair. Higher is
    better; a pair whose score is not a finite number above 0 is dropped.
    """
    name = getattr(formula, "__name__", "")
    if not (callable(formula) and name.isascii() and name.isidentifier() and name == name.lower()):
        raise SettingError("A score takes its function's name; define one with `def` and a lower-case name.")
    if _formulas.get(name) in BUILT_IN or name in ("blend", "rules"):
        raise SettingError(f"The name {name!r} is built in; give your score function another one.")
    _formulas[name] = formula
    return formula


def is_score(name: str) -> bool:
    return name in _formulas


def formula_named(name: str) -> Formula:
    if name not in _formulas:
        raise unknown("score", name, _formulas)
    return _formulas[name]
