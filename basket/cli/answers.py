"""Prints what a model answers, and what it does not know."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from basket.cli.output import plain, print_table, say

if TYPE_CHECKING:
    import polars as pl

    from basket.model import Model
    from basket.ranking import Recommendations


def as_table(model: Model, found: Recommendations) -> pl.DataFrame:
    import polars as pl

    ids, text, number = model.catalogue.schema["item"], pl.String, pl.Float64
    schema: dict[str, Any] = {
        "item": ids,
        "name": text,
        "score": number,
        "price": number,
        "kind": text,
        "reason": text,
    }
    if "variant" in model.catalogue.columns:
        schema["variant"] = model.catalogue.schema["variant"]
    return pl.DataFrame({name: [getattr(each, name) for each in found] for name in schema}, schema=schema)


def print_list(model: Model, table: pl.DataFrame, title: str, item: str | None) -> None:
    """`item` is the one that the list is about, if there is just one."""
    import polars as pl

    if item is not None:
        title += f": {_label(model, item)}"
    if table.is_empty():
        is_unknown = item is not None and model.resolve(item) is None
        why = (
            "the item is unknown"
            if is_unknown
            else "too few orders show a pattern, or the filters leave none"
        )
        print(f"{plain(title)}\nNothing: {why}.")
        return
    marked = pl.when(pl.col("kind") == "fallback").then(pl.lit("(fallback) ")).otherwise(pl.lit(""))
    if "variant" in table.columns:
        table = table.with_columns(item=pl.coalesce(pl.col("variant").cast(pl.String), "item"))
    shown = table.select("item", "price", reason=marked + pl.col("reason"))
    print_table(shown if table["price"].count() else shown.drop("price"), table, title)


def print_total(model: Model, item: str, companions: pl.DataFrame) -> None:
    """The price of a bundle, if all its parts have one."""
    facts = model.product(item)
    if facts is None or companions.is_empty():
        return
    if not facts["on_sale"]:
        print(plain(f"No total: {_label(model, item)} is out of stock or not published."))
    elif (total := model.total_price([item, *companions["item"]])) is not None:
        print(f"All {companions.height + 1} together: {total:,.2f}")


def did_you_mean(model: Model, item: str) -> str:
    """The end of a sentence about an unknown id."""
    from basket.model.search import suggestions

    matches = [_label(model, match) for match in suggestions(model, item)]
    return f"; did you mean {' or '.join(matches)}?" if matches else "."


def name_unknown(model: Model, items: list[str], customer: str | None) -> None:
    unknown = model.unknown(model.separated(items))
    for item in unknown:
        say(f"The model does not know the item {item!r}{did_you_mean(model, item)}")
    if unknown and len(model.version.tables.get("withheld", ())):
        say("It withholds items with no code and few buyers, unless the build's --catalogue lists them.")
    if customer is not None and not model.knows_customer(customer):
        say(f"The model does not know the customer {customer!r}, who therefore counts as a guest.")


def _label(model: Model, item: str) -> str:
    name = (model.product(item) or {}).get("name")
    return f"{name} ({item})" if name and name != item else item
