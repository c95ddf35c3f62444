"""The first screen's pairs of products to sell together, ranked by what is at stake."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product, starmap
from typing import Any

import polars as pl

from basket.analysis.findings_decisions import FIRM_CUSTOMERS, FIRM_ORDERS
from basket.reporting.shop import Shop
from basket.reporting.table import Column, Table
from basket.reporting.wording import Sentence, percent, rounded, some, times

_FINDINGS, _A_MISSION, _LEADS = 6, 2, 3
_MUTUAL = 0.4
"""The confidence in both directions that makes a set."""


@dataclass(frozen=True)
class Finding:
    headline: Sentence
    evidence: Sentence
    extras: list[Sentence]
    rule: dict[str, Any]
    """Its row of `Shop.pairs`, with `missed` orders and the `usual` share of orders with the right side."""


def findings(shop: Shop, bundles: pl.DataFrame, mission_of: dict[int, int]) -> list[Finding]:
    """No product comes twice. While there are others, nor does a kind of pair, and no mission takes over."""
    bundle_of = {row["code"]: row for row in _varied(shop, bundles).iter_rows(named=True)}
    contenders = _contenders(shop).rows(named=True)
    chosen: list[Finding] = []
    used: set[int] = set()
    missions: Counter[int | None] = Counter()
    kinds: set[str | None] = set()
    for varied, rule in product((True, False), contenders):
        mission, bundle = mission_of.get(rule["left"]), bundle_of.get(rule["left"])
        more_of_the_same = rule["kinds"] in kinds or missions[mission] >= _A_MISSION
        if used & {rule["left"], rule["right"]} or (varied and more_of_the_same):
            continue
        if bundle and not (_completes(bundle, rule) and used.isdisjoint(bundle["companions"])):
            bundle = None
        chosen.append(_finding(shop, rule, bundle))
        if len(chosen) == _FINDINGS:
            break
        used |= {rule["left"], rule["right"], *(bundle["companions"] if bundle else ())}
        missions[mission] += mission is not None
        kinds |= {rule["kinds"]} - {None}
    return sorted(chosen, key=lambda finding: -finding.rule["stake"])


def leads(shop: Shop, bundles: Table) -> list[Sentence]:
    """For a shop with no finding: bundles pass a gentler test than rules do."""
    return [
        Sentence.of(
            "Of {total} orders with {product}, {count} also had {companions}.",
            total=row["total"],
            product=shop.names(row["product"]),
            count=row["count"],
            companions=shop.names(row["companions"]),
        )
        for row in bundles.rows.head(_LEADS).iter_rows(named=True)
    ]


def caveat(shop: Shop) -> str:
    ceiling = (
        " The money at stake is a ceiling, reached only if every such order had added the product at the "
        "average spend on it, which bulk buyers raise."
    )
    return (
        "These figures show what was bought together, not that one product causes the sale of the other."
        + (ceiling if "at_stake" in shop.rules.columns and shop.rules.height else "")
        + " Try a change on part of the shop before you count on it."
    )


def finding_table(shop: Shop, chosen: list[Finding]) -> Table:
    if not chosen:
        why = (
            f"no two products of different types are clearly linked, by {FIRM_ORDERS} orders or more, "
            "with orders left to win"
        )
        return Table("Findings", f"In {some(shop.orders, 'order')}, {why}, so there is no firm advice.")
    rows = pl.DataFrame([each.rule for each in chosen], infer_schema_length=None).with_columns(
        headline=pl.Series([str(each.headline) for each in chosen]),
        evidence=pl.Series([" ".join(map(str, [each.evidence, *each.extras])) for each in chosen]),
    )
    if "at_stake" in rows.columns:
        ranking = "the money at stake" + ("" if shop.currency else ", in the currency of the orders")
    else:
        lack = "the orders have no prices" if shop.has_findings else "this model holds no money figures"
        ranking = f"the orders that went without, as {lack}"
    return Table.of(
        "Findings",
        f"The most promising pairs, ranked by {ranking}.",
        rows,
        Column("headline", "What to do"),
        Column("evidence", "Why"),
        Column("count", "Together", "count"),
        Column("total", "Out of", "count"),
        Column("confidence", "Confidence", "share"),
        Column("lift", "Lift", "times"),
        Column("missed", "Orders without", "count"),
        Column("at_stake", "At stake", "money"),
        Column("trend", "Later"),
    )


def _varied(shop: Shop, bundles: pl.DataFrame) -> pl.DataFrame:
    """The firm bundles of three whose products all differ."""
    members = pl.col("code"), pl.col("companions").list.first(), pl.col("companions").list.last()
    return bundles.filter(pl.col("count") >= FIRM_ORDERS, *starmap(shop.differ, combinations(members, 2)))


def _contenders(shop: Shop) -> pl.DataFrame:
    """The most promising first. The weakest rules leave most orders without their right side, so stake alone
    would choose those; it is weighted by the square of the confidence above the usual rate.
    """
    pairs = shop.pairs.filter(
        shop.on_sale("left", "right"),
        shop.differ("left", "right"),
        pl.col("lift") > 1,
        pl.col("count").is_between(FIRM_ORDERS, pl.col("total"), closed="left"),
        pl.col("customers") >= FIRM_CUSTOMERS,
    )
    pairs = pairs.with_columns(
        missed=pl.col("total") - pl.col("count"),
        usual=shop.fact("orders", "right") / shop.orders,
        kinds=shop.fact("category", "left") + "\n" + shop.fact("category", "right"),
        apart=(shop.fact("category", "left") != shop.fact("category", "right")).fill_null(False),
    )
    pairs = pairs.with_columns(stake="at_stake" if "at_stake" in pairs.columns else "missed")
    promise = pl.col("stake") * (pl.col("confidence") - pl.col("usual")) ** 2
    return pairs.sort(promise, descending=True, maintain_order=True)


def _finding(shop: Shop, rule: dict[str, Any], bundle: dict[str, Any] | None) -> Finding:
    left, right = shop.name(rule["left"]), shop.name(rule["right"])
    third = [code for code in bundle["companions"] if code != rule["right"]] if bundle else []
    if _is_mutual(rule):
        headline = "Bundle {all}"
    elif rule["apart"]:
        headline = "Put {right} next to {left}"
    else:
        headline = "Offer {right} to buyers of {left}"
    evidence = Sentence.of(
        "Of {total} orders with {left}, {count} also had {right}, {lift} times the usual rate",
        total=rule["total"],
        left=left,
        count=rule["count"],
        right=right,
        lift=times(rule["lift"]),
    )
    extras = []
    if bundle and third:
        pattern = "With {third}, all three were in {count} orders."
        extras.append(Sentence.of(pattern, third=shop.names(third), count=bundle["count"]))
    return Finding(
        Sentence.of(headline, left=left, right=right, all=shop.names([rule["left"], rule["right"], *third])),
        evidence + _stake(shop, rule) + shop.season([rule["left"], rule["right"]]),
        extras + _later(rule),
        rule,
    )


def _stake(shop: Shop, rule: dict[str, Any]) -> Sentence:
    missed, stake = rule["missed"], rule.get("at_stake") or 0
    others = "one" if missed == 1 else missed
    if stake < 1:
        return Sentence.of("; the other {others} went without.", others=others)
    return Sentence.of(
        "; adding it to the other {others} is worth about {stake}, at its average of {each} an order.",
        others=others,
        stake=shop.money(rounded(stake)),
        each=shop.money(stake / missed, 2),
    )


def _is_mutual(rule: dict[str, Any]) -> bool:
    return (rule["reverse_confidence"] or 0) >= _MUTUAL


def _completes(bundle: dict[str, Any], rule: dict[str, Any]) -> bool:
    """Whether the pair is a set, and most orders with it hold all of the left side's bundle."""
    return _is_mutual(rule) and rule["right"] in bundle["companions"] and 2 * bundle["count"] > rule["count"]


def _later(rule: dict[str, Any]) -> list[Sentence]:
    if rule.get("trend") not in ("rose", "fell"):
        return []
    earlier, later = (percent(rule[f"{half}_count"] / rule[f"{half}_total"]) for half in ("earlier", "later"))
    return [
        Sentence.of(f"The share {rule['trend']} from {earlier} in earlier orders to {later} in later ones.")
    ]
