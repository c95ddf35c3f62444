"""The head of the first screen: the leading rows of the decisions' tables, in a merchant's words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from basket.analysis.findings_decisions import DISCOUNT
from basket.reporting.shop import Shop
from basket.reporting.table import Column, Table
from basket.reporting.topics.decisions import HAS_REPLACEMENT
from basket.reporting.wording import Name, Sentence, percent, rounded, some, times

QUESTIONS = ("offers", "promotions", "delisting", "segment_items")
"""The names of their tables, and of their places on the page."""
_OFFERS = 2

Row = dict[str, Any]


@dataclass(frozen=True)
class Action:
    question: str
    headline: Sentence
    evidence: Sentence
    amount: float | None = None
    meaning: str = ""
    """What the amount of money is."""


def actions(shop: Shop, tables: Mapping[str, Table]) -> list[Action]:
    makers = _offers, _promotions, _delisting, _segments
    return [
        action
        for question, make in zip(QUESTIONS, makers, strict=True)
        if tables[question]
        for action in make(shop, tables[question].rows)
    ]


def unanswered(tables: Mapping[str, Table], chosen: list[Action]) -> dict[str, str]:
    """Each question without advice, and why."""
    return {
        question: "No result is firm enough to act on." if tables[question] else tables[question].note
        for question in QUESTIONS
        if all(action.question != question for action in chosen)
    }


def action_table(tables: Mapping[str, Table], chosen: list[Action]) -> Table:
    rows = [
        (
            tables[each.question].title,
            str(each.headline),
            str(each.evidence),
            each.amount,
            each.meaning or None,
        )
        for each in chosen
    ]
    rows += [(tables[q].title, "No advice", why, None, None) for q, why in unanswered(tables, chosen).items()]
    columns = (
        Column("question", "Question"),
        Column("headline", "What to do"),
        Column("evidence", "Why"),
        Column("amount", "Amount", "money"),
        Column("meaning", "Which is"),
    )
    frame = pl.DataFrame(rows, [column.key for column in columns], orient="row")
    return Table.of("Decisions", "", frame, *columns)


def _offers(shop: Shop, rows: pl.DataFrame) -> Iterator[Action]:
    """No product comes twice."""
    for _ in range(_OFFERS):
        if rows.is_empty():
            return
        row = rows.row(0, named=True)
        pair = [row["code"], row["other"]]
        rows = rows.filter(~pl.col("code").is_in(pair), ~pl.col("other").is_in(pair))
        headline = Sentence.of(
            "Try {other} with {product} at {price} for both, {discount} off",
            other=shop.name(row["other"]),
            product=shop.name(row["code"]),
            price=shop.money(row["price"], 2),
            discount=percent(DISCOUNT),
        )
        evidence = Sentence.of(
            "Of {orders} orders with {product}, {count} had both anyway, so the discount gives away {cost}. "
            "That is earned back once {break_even} of the others take it{costs}.",
            orders=row["orders"],
            product=shop.name(row["code"]),
            count=row["count"],
            cost=shop.money(rounded(row["given_away"])),
            break_even=percent(row["break_even"]),
            costs="" if row["basis"] == "margin" else ", in revenue; with costs counted it takes more",
        )
        meaning = f"more {row['basis']} if {percent(row['plausible_uptake'])} take it"
        yield Action("offers", headline, evidence + shop.season(pair), row["plausible_gain"], meaning)


def _promotions(shop: Shop, rows: pl.DataFrame) -> Iterator[Action]:
    """The best and the worst, of those whose gain or loss is larger than the doubt about their lift."""
    usual_orders = pl.col("extra_orders") / pl.col("uplift")
    doubt = usual_orders * (pl.col("uplift_high") - pl.col("uplift_low")) / 2 / (1 + pl.col("uplift"))
    sales, margin = (shop.fact(name, "code") / shop.fact("orders", "code") for name in ("revenue", "margin"))
    worth = pl.when(pl.col("basis") == "margin").then(margin).otherwise(sales)
    firm = rows.filter(
        pl.col("effect") == "own",
        pl.col("clear") & (pl.col("uplift") > 0),
        shop.on_sale("code"),
        pl.col("net_gain").abs() > doubt * worth.abs(),
    ).sort("net_gain", "code")
    gain = pl.col("net_gain")
    for row in pl.concat([firm.tail(1).filter(gain > 0), firm.head(1).filter(gain < 0)]).iter_rows(
        named=True
    ):
        yield _promotion(shop, row, rows.filter(pl.col("code") == row["code"], pl.col("effect") != "own"))


def _promotion(shop: Shop, row: Row, side_effects: pl.DataFrame) -> Action:
    pays = row["net_gain"] > 0
    again = "Promote {product} again" + ("" if row["basis"] == "margin" else ", if its margin allows")
    evidence = Sentence.of(
        "In about {weeks} at a lower price, it was in {uplift} more orders (between {low} and {high}){loss}.",
        weeks=some(row["weeks"], "week"),
        uplift=percent(row["uplift"]),
        low=percent(row["uplift_low"]),
        high=percent(row["uplift_high"]),
        loss="" if pays else ", too few to make up for what that cost",
    )
    for effect, pattern in (
        ("halo", " It lifted {others}."),
        ("cannibalisation", " It took sales from {others}."),
    ):
        if others := side_effects.filter(effect=effect)["other"].head(2).to_list():
            evidence += Sentence.of(pattern, others=shop.names(others))
    headline = Sentence.of(
        again if pays else "Rethink the price cuts on {product}", product=shop.name(row["code"])
    )
    meaning = f"{'more' if pays else 'less'} {row['basis']} from these promotions"
    return Action(
        "promotions", headline, evidence + shop.season([row["code"]]), abs(row["net_gain"]), meaning
    )


def _delisting(shop: Shop, rows: pl.DataFrame) -> Iterator[Action]:
    rows = rows.filter(HAS_REPLACEMENT)
    if rows.is_empty():
        return
    row = rows.row(0, named=True)
    evidence = Sentence.of(
        "It was in {orders} orders. Of {buyers} repeat buyers, {switchers} also take others of its type "
        "({type}), above all {other}. That is no forecast of what they would do without it, so try the cut "
        "first.",
        type=Name(shop.products["type"][row["code"]] or "unnamed"),
        orders=row["orders"],
        buyers=row["repeat_buyers"],
        switchers=row["repeat_buyers"] - row["loyal_buyers"],
        other=shop.name(row["other"]),
    )
    headline = Sentence.of("Consider delisting {product}", product=shop.name(row["code"]))
    if row["at_risk"] is None:
        yield Action("delisting", headline, evidence)
    else:
        meaning = f"at risk by a rule of thumb, of {shop.money(row['earned'])} in {row['basis']}"
        yield Action("delisting", headline, evidence, row["at_risk"], meaning)


def _segments(shop: Shop, rows: pl.DataFrame) -> Iterator[Action]:
    row = rows.row(0, named=True)
    what = Name(row["category"]) if row["category"] else shop.name(row["code"])
    evidence = Sentence.of(
        "It is in {here} of the {orders} orders there, and in {elsewhere} elsewhere{index}.",
        here=percent(row["support"]),
        orders=row["orders"],
        elsewhere=percent(row["support_elsewhere"]),
        index=f": {times(row['index'])} times as often" if row["index"] else "",
    )
    headline = Sentence.of("Feature {what} for {where}", what=what, where=Name(row["where"]))
    yield Action("segment_items", headline, evidence)
