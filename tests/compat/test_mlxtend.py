"""Each function runs beside mlxtend's, and must give the very same frame: rows, order, index, types, bits."""

import inspect
import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as theirs
from mlxtend.preprocessing import TransactionEncoder as TheirEncoder
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from basket import BasketError
from basket.compat import mlxtend as ours
from basket.compat.mlxtend.metrics import METRICS

pytestmark = pytest.mark.filterwarnings("ignore")
MINERS = ["apriori", "fpgrowth", "fpmax", "hmine"]
LISTS = [["milk", "bread"], [], ["eggs", "milk", "milk"], ["bread", "jam", "milk"], ["jam", "bread"]]


def one_hot(seed, gaps=0.0):
    """Few rows, so that counts tie; some columns imply others, and some rows are all zero."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([7, 23, 67, 131]), rng.integers(3, 10)
    cells = rng.random((rows, columns)) < rng.uniform(0.15, 0.9, columns)
    for _ in range(seed % 4):
        cells[:, rng.integers(columns)] |= cells[:, rng.integers(columns)]
    cells[rng.random(rows) < 0.1] = False
    frame = pd.DataFrame(cells, columns=[f"item {n}" for n in rng.permutation(columns)])
    return frame.astype(float).mask(rng.random(cells.shape) < gaps) if gaps else frame


def assert_same(name, *arguments, **options):
    expected = getattr(theirs, name)(*arguments, **options)
    assert_frame_equal(getattr(ours, name)(*arguments, **options), expected, check_exact=True)
    return expected


@pytest.mark.parametrize("name", [*MINERS, "association_rules"])
def test_arguments_and_defaults_are_mlxtends(name):
    def arguments(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        plain = [each for each in found if each.kind != each.KEYWORD_ONLY]
        return [(p.name, list(p.default) if isinstance(p.default, tuple) else p.default) for p in plain]

    assert arguments(ours) == arguments(theirs)


@pytest.mark.parametrize("name", MINERS)
def test_itemsets(name):
    rows = 0
    for seed in range(60):
        options = {"min_support": (0.05, 0.2, 0.4)[seed % 3], "use_colnames": seed % 2 == 0}
        max_len = (None, None, 1, 2, 3)[seed % 5] if name != "fpmax" else None
        rows += len(assert_same(name, one_hot(seed), max_len=max_len, **options))
    assert rows > 200


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(int),
        lambda frame: frame.astype(float),
        lambda frame: frame.astype(int).astype({frame.columns[0]: "uint8"}),
        lambda frame: frame.astype(pd.SparseDtype(bool, False)),
        lambda frame: frame.astype(int).astype(pd.SparseDtype(int, 0)),
        lambda frame: pd.DataFrame(np.ascontiguousarray(frame.to_numpy()), copy=False),
        lambda frame: frame.set_axis(range(50, 50 + frame.shape[1]), axis=1).iloc[::-1],
        lambda frame: frame & False,
        lambda frame: frame | True,
    ],
)
def test_kinds_of_frame(name, convert):
    assert_same(name, convert(one_hot(5)), 0.2, use_colnames=True)


@pytest.mark.parametrize("name", ["fpgrowth", "fpmax"])
def test_itemsets_with_gaps(name):
    for seed in range(25):
        assert_same(name, one_hot(seed, gaps=0.1), 0.21, null_values=True, use_colnames=seed % 2 == 0)


@pytest.mark.parametrize("kind", ["boolean", object, {"item 0": int}, pd.SparseDtype(bool, True)])
def test_other_column_types_read_as_booleans(kind):
    assert_frame_equal(ours.apriori(one_hot(5).astype(kind), 0.2), theirs.apriori(one_hot(5), 0.2))


def test_options_that_change_nothing():
    assert_same("apriori", one_hot(2), 0.2, low_memory=True, verbose=1, n_jobs=1)


def test_maximal_itemsets_stay_maximal_under_max_len():
    for seed in range(20):
        everything = theirs.fpmax(one_hot(seed), 0.2)
        short = everything[everything["itemsets"].map(len) <= 2].reset_index(drop=True)
        assert list(ours.fpmax(one_hot(seed), 0.2, max_len=2)["itemsets"]) == list(short["itemsets"])


@pytest.mark.parametrize("metric", METRICS)
def test_rules(metric):
    for seed in range(8):
        itemsets = theirs.fpgrowth(one_hot(seed), 0.2, use_colnames=seed % 2 == 0)
        threshold = {"lift": 1.0101, "leverage": 0.0101, "conviction": 1.1001}.get(metric, 0.3001)
        assert_same("association_rules", itemsets, (1, 67)[seed % 2], metric=metric, min_threshold=threshold)


def test_rules_from_any_itemset_frame():
    itemsets = theirs.apriori(one_hot(5), 0.2, use_colnames=True)
    shuffled = itemsets.sample(frac=1, random_state=0).assign(size=3)
    repeated = pd.concat([itemsets, itemsets[:9].assign(support=0.99)])
    for frame in (shuffled, repeated, itemsets.assign(itemsets=itemsets["itemsets"].map(list))):
        assert len(assert_same("association_rules", frame, min_threshold=0.5001))
    assert_same("association_rules", theirs.hmine(one_hot(5), 0.2), min_threshold=0.5001)
    assert_same("association_rules", itemsets, min_threshold=0.5001, return_metrics=["lift", "support"])
    assert assert_same("association_rules", itemsets, min_threshold=2).empty
    assert assert_same("association_rules", itemsets[:2]).empty


def test_a_whole_script_gives_the_same_rules_in_the_same_order():
    def script(module):
        return module.association_rules(module.apriori(one_hot(9), 0.05), min_threshold=0.5001)

    assert_frame_equal(script(ours), script(theirs), check_exact=True)


def test_support_only():
    maximal = theirs.fpmax(one_hot(5), 0.2, use_colnames=True)
    assert len(assert_same("association_rules", maximal, support_only=True, min_threshold=0.21))
    assert_same("association_rules", maximal, support_only=True, min_threshold=0, return_metrics=["lift"])
    assert_same("association_rules", maximal, support_only=True, min_threshold=1.5)


@pytest.mark.parametrize("named", [True, False])
def test_rules_with_gaps(named):
    frame = one_hot(5, gaps=0.1).iloc[:23, :4]
    itemsets = theirs.apriori(frame.fillna(1), 0.05, use_colnames=named)
    rules = assert_same("association_rules", itemsets, 23, frame, null_values=True, min_threshold=0.3001)
    assert rules["representativity"].min() < 1


def test_what_sits_on_a_threshold_is_kept():
    frame = pd.DataFrame({"a": np.arange(100) < 7, "b": np.arange(100) < 7})
    assert theirs.hmine(frame, 0.07).empty
    assert [len(getattr(ours, name)(frame, 0.07)) for name in MINERS] == [3, 3, 1, 3]

    itemsets = ours.apriori(pd.DataFrame({"a": np.arange(20) < 15, "b": np.arange(20) < 12}), 0.1)
    assert len(theirs.association_rules(itemsets, min_threshold=0.8)) == 1
    assert len(ours.association_rules(itemsets, min_threshold=0.8)) == 2  # 12 of 15
    assert len(ours.association_rules(itemsets, min_threshold=0.800000001)) == 1


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        (ValueError, lambda m: m.apriori(one_hot(1), 0)),
        (ValueError, lambda m: m.fpgrowth(one_hot(1), 1.5)),
        (ValueError, lambda m: m.fpmax(one_hot(1) * 2)),
        (ValueError, lambda m: m.hmine(one_hot(1, gaps=0.2))),
        (ValueError, lambda m: m.apriori(pd.DataFrame({"a": ["x", "y"]}))),
        (ValueError, lambda m: m.association_rules(m.apriori(one_hot(1) & False))),
        (ValueError, lambda m: m.association_rules(one_hot(1))),
        (ValueError, lambda m: m.association_rules(m.apriori(one_hot(5), 0.2), metric="lyft")),
        (KeyError, lambda m: m.association_rules(m.fpmax(one_hot(5), 0.2))),
        (TypeError, lambda m: m.association_rules(m.apriori(one_hot(5), 0.2), 9, null_values=True)),
    ],
)
def test_mistakes_raise_the_same_kind_of_error(kind, call):
    with pytest.raises(kind):
        call(theirs)
    with pytest.raises(kind) as caught:
        call(ours)
    assert isinstance(caught.value, BasketError)


def test_a_result_past_the_limit_is_refused():
    everything = pd.DataFrame(np.ones((3, 60), bool))
    with pytest.raises(BasketError, match="20,000,000"):
        ours.fpgrowth(everything)
    with pytest.raises(BasketError, match="20,000,000"):
        ours.association_rules(ours.fpmax(everything), support_only=True)
    with pytest.raises(BasketError, match="more than 5 rules"):
        ours.association_rules(ours.apriori(everything.iloc[:, :3]), max_rows=5)


def test_encoder():
    mine, other = ours.TransactionEncoder().fit(LISTS), TheirEncoder().fit(LISTS)
    assert (mine.columns_, mine.columns_mapping_) == (other.columns_, other.columns_mapping_)
    np.testing.assert_array_equal(mine.transform(LISTS), other.transform(LISTS), strict=True)
    np.testing.assert_array_equal(mine.get_feature_names_out(), other.get_feature_names_out(), strict=True)
    sparse, expected = mine.fit_transform(LISTS, sparse=True), other.fit_transform(LISTS, sparse=True)
    assert (type(sparse), sparse.dtype, (sparse != expected).nnz) == (type(expected), bool, 0)
    assert mine.inverse_transform(sparse.toarray()) == other.inverse_transform(sparse.toarray())
    with pytest.raises(KeyError):
        mine.transform([["tea"]])
    with pytest.raises(AttributeError, match="call fit"):
        ours.TransactionEncoder().transform(LISTS)


def test_encoder_in_scikit_learn():
    def encoded(encoder):
        pipeline = make_pipeline(clone(encoder.set_output(transform="pandas")))
        return pipeline.fit_transform(pd.Series(LISTS, index=list("vwxyz")))

    assert_frame_equal(encoded(ours.TransactionEncoder()), encoded(TheirEncoder()))


def test_groceries_end_to_end(shared):
    lists = [line.split(",") for line in (shared / "data/groceries/groceries.csv").read_text().splitlines()]
    encoder = ours.TransactionEncoder()
    frame = pd.DataFrame(encoder.fit_transform([*lists, []]), columns=encoder.columns_)
    for name in MINERS:
        itemsets = assert_same(name, frame, 0.01, use_colnames=True)
    assert len(assert_same("association_rules", itemsets, min_threshold=0.2001)) > 200


def test_mlxtends_module_names_work_without_mlxtend_or_scikit_learn():
    script = (
        "import sys; from basket.compat.mlxtend.frequent_patterns import association_rules, fpgrowth;"
        "from basket.compat.mlxtend.preprocessing import TransactionEncoder;"
        "assert not {'mlxtend', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        *((f"frequent_patterns.{name}", name) for name in [*MINERS, "association_rules"]),
        ("preprocessing.transactionencoder", "TransactionEncoder"),
    ],
)
def test_each_name_is_in_the_submodule_where_mlxtend_has_it(module, name):
    assert hasattr(import_module(f"mlxtend.{module}"), name)
    found = getattr(import_module(f"basket.compat.mlxtend.{module}"), name)
    package = import_module(f"basket.compat.mlxtend.{module.partition('.')[0]}")
    assert found is getattr(package, name) is getattr(ours, name)


@pytest.mark.parametrize("support_only", [False, True])
def test_itemsets_that_were_read_back_as_text_are_named(support_only, tmp_path):
    ours.apriori(one_hot(0), 0.3).to_csv(tmp_path / "itemsets.csv")
    with pytest.raises(BasketError, match="itemsets are text"):
        ours.association_rules(pd.read_csv(tmp_path / "itemsets.csv"), support_only=support_only)
