"""Whether rules from records find a planted cause and invent none: `python -m benchmarks.records`.

Nothing is given but the outcome. A cause is found if its rule comes first, with exactly the planted edges.
"""

import argparse
import logging
import time

import polars as pl

import basket
from benchmarks.records_data import PLANTS, customers


def churn_rules(table: pl.DataFrame) -> pl.DataFrame:
    return basket.association_rules(basket.read(table, outcome="churn"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=100)
    asked = parser.parse_args()
    logging.disable()
    seeds = range(asked.seeds)
    for name, plant in PLANTS.items():
        found = 0
        for seed in seeds:
            rules = churn_rules(customers(asked.rows, seed, plant))
            firsts = rules.head(1).select("antecedent", "consequent").rows()
            found += [(set(left), right) for left, right in firsts] == [(plant.antecedent, ["churn=yes"])]
        print(f"{name}: {' + '.join(sorted(plant.antecedent))} comes first in {found} of {len(seeds)}")
    shuffled = (customers(asked.rows, seed).with_columns(pl.col("churn").shuffle(seed)) for seed in seeds)
    print(f"Shuffled: no rule in {sum(churn_rules(table).is_empty() for table in shuffled)} of {len(seeds)}")
    for rows in (asked.rows, 100_000, 1_000_000):
        table, start = customers(rows, 0), time.perf_counter()
        churn_rules(table)
        print(f"{rows:,} rows, from the frame to the rules: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
