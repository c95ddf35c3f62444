from fractions import Fraction

import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder

import basket
from basket.errors import TooManyRowsError
from basket.mining.mirrors import unfold_mirrored
from tests.mining import naive
from tests.mining.naive import as_itemsets, as_rules
from tests.mining.test_itemsets import LECTURE, small_shops

confidences = st.sampled_from(["0", "0.3", "0.5", "0.6", "0.75", "1"])
COUNTS = ["count", "antecedent_count", "consequent_count"]


def mine(lists, **options):
    return basket.association_rules(basket.read(lists), **options)


def rule(antecedent, consequent):
    return frozenset(antecedent.split()), frozenset(consequent.split())


def test_the_lectures_rules():
    table = mine(LECTURE, min_support=0.4, containing=["Milk", "Diaper", "Beer"])
    assert as_rules(table, "support", "confidence") == {
        rule("Milk Diaper", "Beer"): (0.4, 2 / 3),
        rule("Milk Beer", "Diaper"): (0.4, 1),
        rule("Diaper Beer", "Milk"): (0.4, 2 / 3),
        rule("Beer", "Milk Diaper"): (0.4, 2 / 3),
        rule("Diaper", "Milk Beer"): (0.4, 1 / 2),
        rule("Milk", "Diaper Beer"): (0.4, 1 / 2),
    }
    table = mine([list("ABC"), list("AC"), list("AD"), list("BEF")], min_support=0.5, min_confidence=0.5)
    assert as_rules(table, "confidence") == {rule("A", "C"): (2 / 3,), rule("C", "A"): (1,)}
    assert mine([list("abcdef")], min_count=1).height == 602


@pytest.mark.parametrize(
    ("confidence", "both", "left"), [(0.6, 3, 5), (0.07, 7, 100), (0.28, 7, 25), (5 / 6, 5, 6)]
)
def test_confidence_is_inclusive(confidence, both, left):
    lists = [["a", "b"]] * both + [["a"]] * (left - both)
    assert rule("a", "b") in as_rules(mine(lists, min_count=1, min_confidence=confidence))
    assert rule("a", "b") not in as_rules(mine(lists, min_count=1, min_confidence=confidence + 1e-12))


@pytest.mark.parametrize("shape", ["tiny", "few items", "sparse", "wide and dense"])
def test_rules_equal_the_definition(shape):
    lists, min_count = naive.shop(shape, seed=4)
    min_count += min_count // 2
    table = mine(lists, min_count=min_count, min_confidence=0.4)
    assert table.columns == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    assert as_rules(table, "count", "support", "confidence", "lift") == {
        sides: (both, both / len(lists), both / left, both * len(lists) / (left * right))
        for sides, (both, left, right) in naive.rules(lists, min_count, "0.4").items()
    }


def test_mlxtend_agrees_away_from_the_thresholds():
    lists, _ = naive.shop("few items", seed=5)
    encoder = TransactionEncoder().fit(lists)
    frame = pd.DataFrame(encoder.transform(lists), columns=[str(item) for item in encoder.columns_])
    itemsets = frequent_patterns.apriori(frame, min_support=0.0501, use_colnames=True)
    rules = frequent_patterns.association_rules(itemsets, metric="confidence", min_threshold=0.50001)
    baskets = basket.read([[str(item) for item in items] for items in lists])
    ours = as_itemsets(basket.frequent_itemsets(baskets, min_support=0.0501))
    assert ours == {row.itemsets: round(row.support * len(lists)) for row in itemsets.itertuples()}
    table = basket.association_rules(baskets, min_support=0.0501, min_confidence=0.50001, measures="all")
    names = [name for name in rules.columns if name not in ("antecedents", "consequents")]
    ours = as_rules(table, *(name.replace(" ", "_") for name in names))
    assert len(ours) == len(rules) > 100
    for _, row in rules.iterrows():
        assert ours[row["antecedents"], row["consequents"]] == pytest.approx(tuple(row[names]), abs=1e-9)


@given(small_shops, st.integers(1, 3), confidences, st.data())
def test_constraints_equal_filtering_afterwards(lists, min_count, confidence, data):
    items = sorted({item for row in lists for item in row})
    some = st.just(set()) | st.sets(st.sampled_from(items), max_size=4)
    left, right, containing = data.draw(some), data.draw(some), set(sorted(data.draw(some))[:2])
    without = data.draw(some) - left - right - containing
    assume(not (left and right) or (containing <= left | right and len(left | right) > 1))
    min_len, max_len = data.draw(st.integers(1, 3)), data.draw(st.none() | st.integers(3, 5))
    max_consequent, drop_redundant = data.draw(st.none() | st.integers(1, 2)), data.draw(st.booleans())
    everything = naive.rules(lists, min_count)

    def redundant(a, c):
        simpler = (everything[fewer, c] for fewer in naive.subsets(a) if fewer != a)
        return any(Fraction(*counts[:2]) >= Fraction(*everything[a, c][:2]) for counts in simpler)

    expected = {
        (a, c): counts
        for (a, c), counts in naive.rules(lists, min_count, confidence).items()
        if a <= (left or a) and c <= (right or c) and containing <= a | c and not without & (a | c)
        if min_len <= len(a | c) <= (max_len or 99) and len(c) <= (max_consequent or 99)
        if not (drop_redundant and redundant(a, c))
    }
    table = mine(
        lists,
        min_count=min_count,
        min_confidence=float(confidence),
        antecedent=left or None,
        consequent=right or None,
        containing=containing,
        without=without,
        min_len=min_len,
        max_len=max_len,
        max_consequent=max_consequent,
        drop_redundant=drop_redundant,
        measures=COUNTS,
    )
    assert as_rules(table, *COUNTS) == expected


def test_what_leads_to_a_rare_item_needs_no_mining_of_the_rest():
    lists = [list(range(100))] * 5 + [[1, 2, 777], [1, 777], [2]]
    table = mine(lists, min_count=1, consequent=777)
    assert {
        tuple(sorted(a)): counts for (a, _), counts in as_rules(table, "count", "confidence").items()
    } == {
        (1,): (2, 2 / 7),
        (2,): (1, 1 / 7),
        (1, 2): (1, 1 / 6),
    }


@given(small_shops, st.integers(1, 30), confidences)
def test_top_k_is_the_head_of_everything_ranked(lists, k, confidence):
    everything = naive.rules(lists, 1, confidence)

    def key(sides):
        both, left, _ = everything[sides]
        return -both, -both / left, len(sides[0] | sides[1]), sorted(sides[0]), sorted(sides[1])

    table = mine(lists, top_k=k, min_confidence=float(confidence))
    assert list(as_rules(table)) == sorted(everything, key=key)[:k]


@given(small_shops, confidences)
def test_folding_keeps_one_of_each_mirrored_pair_and_loses_nothing(lists, confidence):
    lists = [[f"i{item}" for item in items] for items in lists]
    plain = mine(lists, min_count=2, min_confidence=float(confidence))
    folded = mine(lists, min_count=2, min_confidence=float(confidence), fold_mirrored=True)
    kept = as_rules(folded, "confidence", "reverse_confidence")
    assert not any((c, a) in kept for a, c in kept)
    assert all(own >= (reverse or 0) for own, reverse in kept.values())
    assert as_rules(unfold_mirrored(folded), *plain.columns[2:]) == as_rules(plain, *plain.columns[2:])


def test_an_empty_result_has_its_columns():
    for options in ({}, {"measures": "all", "fdr": 0.01, "fold_mirrored": True, "drop_redundant": True}):
        table = mine(LECTURE, min_count=6, **options)
        assert table.is_empty()
        assert table.schema == mine(LECTURE, min_count=1, **options | {"fdr": None}).schema


def test_too_many_rules_are_refused_with_a_threshold_that_fits():
    lists = [list(range(18))] * 2 + [[1, 2, 3]] * 3
    with pytest.raises(TooManyRowsError, match="use min_count 3 "):
        mine(lists, min_count=1)
    assert mine(lists, min_count=3, max_rows=12).height == 12
    with pytest.raises(TooManyRowsError):
        mine(lists, min_count=3, max_rows=11)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 50}, "from 0 to 1"),
        ({"max_consequent": 0}, "1 or more"),
        ({"measures": ["convction"]}, "did you mean 'conviction'"),
        ({"measures": ["at_stake"]}, "needs prices"),
        ({"consequent": []}, "lists no item"),
        ({"consequent": "Milk", "without": "Milk"}, "both consequent and without"),
        ({"consequent": "Milk", "antecedent": "Milk"}, "allow only 'Milk'"),
        ({"consequent": "Milk", "antecedent": "Beer", "containing": "Coke"}, "neither side"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(basket.BasketError, match=message):
        mine(LECTURE, min_count=1, **options)


def test_lists_must_be_read_first():
    with pytest.raises(basket.BasketError, match=r"basket\.read"):
        basket.association_rules(pl.DataFrame({"a": [1]}), min_count=1)


@pytest.mark.parametrize("options", [{}, {"measures": "conviction"}, {"top_k": 3}])
def test_min_lift_is_inclusive_and_filters_before_the_top_k(options):
    baskets = basket.read([["a", "b"]] * 3 + [["c", "d"]] * 2 + [["c", "e"], ["a", "c"], ["b"], []])
    everything = basket.association_rules(baskets, min_count=1)
    kept = basket.association_rules(baskets, min_count=1, min_lift=2.25, **options)
    assert sorted(kept["lift"]) == [2.25] * options.get("top_k", 4)
    assert everything["lift"].max() == 2.25 > everything["lift"].min()


def test_tables_in_the_wrong_place_and_parts_of_names():
    baskets = basket.read([["whole milk", "rolls"]] * 3 + [["UHT-milk", "silk"]])
    with pytest.raises(basket.BasketError, match="in place of their itemsets"):
        basket.association_rules(basket.frequent_itemsets(baskets, min_count=1))
    with pytest.raises(basket.BasketError, match=r"mean 'whole milk' or 'UHT-milk'\?"):
        basket.association_rules(baskets, antecedent="milk")
    rules = basket.association_rules(baskets, min_count=1)
    assert basket.remeasure(rules.to_pandas(), baskets).rows() == rules.rows()
