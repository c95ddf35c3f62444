"""Invented tables of records: customers, with columns of noise and one planted cause of churn."""

from typing import NamedTuple

import numpy as np
import polars as pl

_AGE, _BASIC = pl.col("age"), pl.col("plan") == "basic"


class Plant(NamedTuple):
    holds: pl.Expr
    antecedent: frozenset[str]
    rate: float = 0.6
    """Of churn where the cause holds. Elsewhere it is 0.1."""


def _plant(holds: pl.Expr, *items: str, rate: float = 0.6) -> Plant:
    return Plant(holds, frozenset(items), rate)


PLANTS = {
    "range and word": _plant(_AGE.is_between(30, 39) & _BASIC, "age=30..39", "plan=basic"),
    "the same, weaker": _plant(_AGE.is_between(30, 39) & _BASIC, "age=30..39", "plan=basic", rate=0.35),
    "odd edges": _plant(_AGE.is_between(43, 57) & _BASIC, "age=43..57", "plan=basic"),
    "one range": _plant(_AGE >= 65, "age=65 and over"),
    "two ranges": _plant((_AGE < 30) & (pl.col("calls") >= 4), "age=under 30", "calls=4 and over"),
    "decimals": _plant((pl.col("bill") >= 80) & _BASIC, "bill=80 and over", "plan=basic"),
    "three words": _plant(
        _BASIC & (pl.col("region") == "north") & (pl.col("paperless") == "no"),
        *("plan=basic", "region=north", "paperless=no"),
    ),
}


def customers(rows: int, seed: int, plant: Plant = PLANTS["range and word"]) -> pl.DataFrame:
    """An id, free text, and twelve columns that are drawn independently, two of them with gaps."""
    random = np.random.default_rng(seed)

    def words(values: str, shares: list[float] | None = None) -> pl.Series:
        return pl.Series(values.split()).gather(random.choice(len(values.split()), rows, p=shares))

    def gaps(column: pl.Series, share: float) -> pl.Series:
        return column.set(pl.Series(random.random(rows) < share), None)

    table = pl.DataFrame(
        {
            "customer_id": "C" + pl.Series(random.permutation(rows)).cast(pl.String),
            "age": random.integers(18, 80, rows),
            "plan": words("basic plus premium"),
            "region": words("north south east west"),
            "paperless": words("yes no"),
            "device": words("phone laptop tablet tv other", [0.5, 0.3, 0.15, 0.04, 0.01]),
            "language": words("en fr", [0.97, 0.03]),
            "payment": gaps(words("card transfer cash"), 0.2),
            "calls": random.poisson(2.5, rows),
            "bill": random.uniform(10, 110, rows).round(2),
            "income": gaps(pl.Series(random.lognormal(10.5, 0.5, rows).round()), 0.1),
            "months": random.integers(1, 73, rows),
            "score": random.integers(1, 6, rows),
            "remark": "wrote to us about case " + pl.Series(random.permutation(rows)).cast(pl.String),
        }
    )
    rate = pl.when(plant.holds).then(plant.rate).otherwise(0.1)
    churns = pl.lit(pl.Series(random.random(rows))) < rate
    return table.with_columns(churn=pl.when(churns).then(pl.lit("yes")).otherwise(pl.lit("no")))
