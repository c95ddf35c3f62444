"""Itemsets and rules from tables of records."""

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import SettingError, TooManyRowsError
from tests.mining import naive

PLANTED = {"age=30..39", "plan=basic"}


def customers(seed, rows=5000):
    """Six in ten leave of those in their thirties with a basic plan, and one in ten of the rest."""
    random = np.random.default_rng(seed)
    age, plan = random.integers(18, 80, rows), random.choice(["basic", "plus", "premium"], rows)
    rate = np.where((age >= 30) & (age < 40) & (plan == "basic"), 0.6, 0.1)
    return pl.DataFrame(
        {
            "age": age,
            "plan": plan,
            "region": random.choice(["north", "south", "east", "west"], rows),
            "calls": random.poisson(2.5, rows),
            "bill": random.uniform(10, 110, rows).round(2),
            "churn": np.where(random.random(rows) < rate, "yes", "no"),
        }
    )


def answers(seed):
    """A table of words with gaps, and its rows as lists of items."""
    random = np.random.default_rng(seed)
    rows = [{name: random.choice(["low", "high", "high", None]) for name in "abcde"} for _ in range(60)]
    lists = [[f"{name}={value}" for name, value in row.items() if value] for row in rows]
    return basket.read(pl.DataFrame(rows), shape="records"), lists


@pytest.mark.parametrize("seed", range(4))
def test_itemsets_and_rules_equal_the_naive_miners(seed):
    records, lists = answers(seed)
    assert naive.as_itemsets(basket.frequent_itemsets(records, min_count=3)) == naive.itemsets(lists, 3)
    rules = {sides: counts[0] for sides, counts in naive.rules(lists, 3).items()}
    assert naive.as_rules(basket.association_rules(records, min_count=3)) == rules


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        ({"consequent": "a=*"}, lambda left, right: right == {"a"}),
        ({"antecedent": ["a", "B=*"]}, lambda left, right: left <= {"a", "b"}),
        ({"containing": ["a=*", "b=*"]}, lambda left, right: {"a", "b"} <= left | right),
        ({"without": "c=*"}, lambda left, right: "c" not in left | right),
    ],
)
def test_a_constraint_takes_a_column(constraint, holds):
    records, lists = answers(7)
    expected = {
        sides: counts[0]
        for sides, counts in naive.rules(lists, 3).items()
        if holds(*({item[0] for item in side} for side in sides))
    }
    assert naive.as_rules(basket.association_rules(records, min_count=3, **constraint)) == expected != {}


def test_an_unknown_value_is_told_the_columns_own():
    with pytest.raises(SettingError, match=r"No row has 'a=mid'.*'a=\*'"):
        basket.association_rules(answers(0)[0], consequent="a=mid")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reading", [{"outcome": "churn"}, {"bins": {"age": [30, 40]}}])
def test_a_planted_rule_comes_first(seed, reading):
    rules = basket.association_rules(basket.read(customers(seed), **reading), consequent="churn=*")
    left, right = rules.select("antecedent", "consequent").row(0)
    assert (set(left), right) == (PLANTED, ["churn=yes"])


def test_a_shuffled_outcome_gives_no_rule_although_it_chose_the_edges():
    tables = (customers(seed, 1000).with_columns(pl.col("churn").shuffle(seed)) for seed in range(40))
    assert sum(basket.association_rules(basket.read(t, outcome="churn")).height > 0 for t in tables) <= 2


def test_questions_that_the_same_people_skip_make_no_rule():
    table = customers(0).select("plan", "region", "churn")
    skipped = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("region", "churn"))
    records = basket.read(table.with_columns(skipped), shape="records")
    sides = {"antecedent": "region", "consequent": "churn"}
    assert basket.association_rules(records, min_count=50, min_lift=1.5, **sides).height == 8
    assert basket.association_rules(records, **sides).is_empty()


def test_a_runaway_result_is_refused_with_a_threshold_that_fits():
    records = basket.read(customers(0), shape="records")
    with pytest.raises(TooManyRowsError) as refusal:
        basket.association_rules(records, min_count=1, max_rows=500)
    assert 0 < basket.association_rules(records, min_count=refusal.value.min_count).height <= 500


def test_the_commands_speak_of_rows(run, tmp_path):
    customers(0).write_csv(path := tmp_path / "customers.csv")
    rules, reading = run("rules", path, "--outcome", "churn"), run("inspect", path, "--bins", "age=30,40")
    first = next(line for line in rules.out.splitlines() if "churn=" in line)
    assert all(item in first for item in (*PLANTED, "churn=yes"))
    for shown in (rules, reading):
        assert "5,000 rows" in shown.out + shown.err and "baskets" not in shown.out + shown.err
