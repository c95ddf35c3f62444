import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from basket.errors import SettingError
from basket.measures import scores


@pytest.mark.parametrize(
    ("right", "both", "jlh", "information", "chi_square", "distance"),
    [(100, 80, 1.2, 0.1399, 250, 0.398), (320, 10, -0.042, 0.0766, 83.75, 2.153)],
)
def test_the_worked_values_of_the_thesis(right, both, jlh, information, chi_square, distance):
    counts = (float(both), 200.0, float(right), 1000.0)
    assert scores.jlh(*counts) == pytest.approx(jlh, abs=5e-4)
    assert scores.mutual_information(*counts) == pytest.approx(information, abs=5e-5)
    assert scores.chi_square(*counts) == pytest.approx(chi_square, abs=5e-3)
    assert -np.log(scores.gnd(*counts)) == pytest.approx(distance, abs=5e-4)


def test_the_plain_ratios():
    counts = (6.0, 9.0, 16.0, 48.0)
    expected = {
        "commonality": 0.5,
        "terms": 6,
        "confidence": 2 / 3,
        "percentage": 3 / 8,
        "lift": 2,
        "jaccard": 6 / 19,
    }
    assert {name: scores.formula_named(name)(*counts) for name in expected} == pytest.approx(expected)


@given(st.tuples(*[st.integers(1, 10**6)] * 4))
def test_the_statistics_equal_scipys(cells):
    a, b, c, d = map(float, cells)
    counts = (a, a + b, a + c, a + b + c + d)
    for formula, kind in ((scores.chi_square, "pearson"), (scores.llr, "log-likelihood")):
        expected = chi2_contingency([[a, b], [c, d]], correction=False, lambda_=kind).statistic
        assert formula(*counts) == pytest.approx(expected, rel=1e-9, abs=1e-7)


@pytest.mark.parametrize("formula", scores.BUILT_IN)
@pytest.mark.filterwarnings("error")
def test_empty_cells_give_finite_scores(formula):
    edges = np.array([(5, 5, 5, 5), (5, 5, 5, 9), (3, 9, 3, 9), (3, 3, 9, 9), (0, 4, 5, 9)], float)
    assert np.isfinite(formula(*edges.T)).all()


def test_the_edges_of_gnd():
    assert (
        scores.gnd(0.0, 4.0, 5.0, 9.0),
        scores.gnd(5.0, 5.0, 5.0, 9.0),
        scores.gnd(5.0, 5.0, 5.0, 5.0),
    ) == (0, 1, 1)


def test_a_score_needs_a_name_of_its_own():
    with pytest.raises(SettingError, match="built in"):
        scores.register_score(scores.jlh)
    with pytest.raises(SettingError, match="def"):
        scores.register_score(lambda both, left, right, total: both)
    with pytest.raises(SettingError, match="did you mean 'jaccard'"):
        scores.formula_named("jacard")
