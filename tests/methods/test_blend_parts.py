import numpy as np
import pytest
from scipy.optimize import approx_fprime

from basket.data.csr import CSR
from basket.methods.blend.adjustment import Adjustment, Signals
from basket.methods.blend.shortlists import Shortlists, as_matrix
from basket.methods.ease.solver import Ease, Gram, products_of
from tests.orders import baskets_of


@pytest.mark.parametrize("items", [5, 256, 600])
def test_ease_equals_the_closed_form(items):
    random = np.random.default_rng(0)
    groups = CSR.of(baskets_of(random.integers(items, size=(900, 12)).tolist()))
    values = random.random(len(groups.codes)) + 0.5
    orders = as_matrix(groups.offsets, groups.codes, values, items).toarray().astype(float)
    inverse = np.linalg.inv(orders.T @ orders + 20 * np.eye(items))
    expected = np.eye(items) - inverse / inverse.diagonal()
    codes = np.arange(items, dtype=np.uint32)
    ease = Ease(Gram(codes, products_of(groups, values, codes), codes), ridge=20)
    np.testing.assert_allclose(ease.weights, expected, atol=1e-4)
    sources, neighbours, _ = ease.most_negative(1)
    np.testing.assert_allclose(expected[sources, neighbours], expected.min(axis=1)[sources], atol=1e-4)


def test_an_adjustment_recovers_planted_factors():
    random = np.random.default_rng(0)
    one, other = random.normal(size=(2, 50_000))
    odds = np.exp(0.8 * one - 0.4 * one * other - 1)
    happened = random.random(len(odds)) < odds / (1 + odds)
    signals = Signals.of(
        [np.ones(len(odds))], {"one": lambda: one, "other": lambda: other}, [("one", "other")]
    )

    def loss(odds):
        return float((np.log1p(odds) - happened * np.log(odds)).sum()), 1 / (1 + odds) - happened / odds

    np.testing.assert_allclose(np.log(Adjustment.fit(signals, loss)(signals)[0]), np.log(odds), atol=0.3)


def test_shortlists_hold_the_best_candidates_and_what_adds_to_them():
    random = np.random.default_rng(0)
    weights = random.normal(size=(30, 30)) * (random.random((30, 30)) < 0.4)
    carts = random.random((1200, 30)) < 0.1
    hidden, on_offer = random.integers(30, size=1200), np.arange(30) != 4

    def sparse(dense):
        rows, columns = dense.nonzero()
        return as_matrix(np.searchsorted(rows, np.arange(len(dense) + 1)), columns, dense[rows, columns], 30)

    table, sources = sparse(weights), sparse(carts)
    lists = Shortlists.of(sources, table, hidden, on_offer, np.arange(30, dtype=np.uint32), 5)
    scores = (carts @ weights) * ~carts * on_offer
    own = scores[np.arange(1200), hidden]
    ranks = (scores > own[:, None]).sum(axis=1) + 1
    assert lists.carts.tolist() == np.flatnonzero((own > 0) & (ranks <= 5)).tolist()
    assert lists.ranks().tolist() == ranks[lists.carts].tolist()
    places, entries = lists.contributions(sources, table)
    summed = np.bincount(places, table.data[entries])
    np.testing.assert_allclose(
        summed, scores[lists.carts.repeat(lists.candidates.sizes), lists.candidates.codes], atol=1e-5
    )
    np.testing.assert_allclose(
        lists.loss(summed)[1], approx_fprime(summed, lambda s: lists.loss(s)[0], 1e-7), atol=1e-3
    )
