"""What the model knows: its products, their rules, and the methods that it can answer with."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from basket.errors import SettingError
from basket.model.search import search
from basket.service.context import RequestContext
from basket.service.endpoint import endpoint
from basket.service.fields import chosen_fields, rows_of
from basket.service.lookups import Fields, Item, K, filter_refusal, given_filters, request_type
from basket.service.product_json import products
from basket.service.replies import ModelVersion, Product
from basket.settings.lookup import LOOKUPS, ItemFilters
from basket.settings.mining import SIDES

_GROUP = "Catalogue"


class Search(msgspec.Struct, forbid_unknown_fields=True):
    q: Annotated[str, Meta(max_length=200, description="Words of the name, or an id.")] = ""
    k: K = 10
    fields: Fields = []
    sold_out: Annotated[bool, Meta(description="Also those out of stock, with `available` false.")] = False


class SearchResults(TypedDict):
    """Products, the best match first."""

    items: list[Product]
    model: ModelVersion


RulesOf = request_type("RulesOf", [("item", Item)], filters=ItemFilters)


class Rule(TypedDict):
    """Orders with the whole antecedent tend to hold the consequent. `count` and `support` need the key."""

    antecedent: list[Product]
    consequent: list[Product]
    confidence: float
    lift: float
    count: NotRequired[int]
    support: NotRequired[float]


class ItemRules(TypedDict):
    """Rules, best first."""

    rules: list[Rule]
    unknown: list[str | int]
    model: ModelVersion


class About(TypedDict):
    """The served model."""

    model: ModelVersion
    built: datetime
    methods: Annotated[dict[str, list[str]], Meta(description="Route -> its values of `using`.")]
    has_views: bool


@endpoint("GET", "/v1/search", group=_GROUP, takes=Search, gives=SearchResults, cached=True)
async def find_items(context: RequestContext, asked: Search) -> SearchResults:
    """Search for products by name

    Blocked products are left out, as by default are those out of stock. With no words, it lists the best
    sellers.
    """
    fields = chosen_fields(context, asked.fields)
    if asked.q and not context.sees_field("name"):
        context.require_key("A search of names that are not public", "q")
    rows = await asyncio.to_thread(search, context.model, asked.q, asked.k, asked.sold_out)
    found = zip(products(context.model, rows, fields), context.model.available[rows], strict=True)
    items = [product if available else product | {"available": False} for product, available in found]
    return {"items": items, "model": context.model.version.id}


@endpoint("GET", "/v1/rules", group=_GROUP, takes=RulesOf, gives=ItemRules, cached=True)
async def rules(context: RequestContext, asked: Any) -> ItemRules:
    """One item's association rules

    The rules with the item in their antecedent. Filters apply to the consequent.
    """
    model, fields, filters = (
        context.model,
        chosen_fields(context, asked.fields),
        given_filters(context, asked),
    )
    try:
        table = await asyncio.to_thread(model.rules_for, asked.item, asked.k, **filters)
    except SettingError as error:
        raise filter_refusal(model, filters, error) from None
    found = table.rows(named=True)
    ids = list({item: None for rule in found for side in SIDES for item in rule[side]})
    shown = dict(zip(ids, products(model, rows_of(model, ids), fields), strict=True))
    return {
        "rules": [_rule(context, row, shown) for row in found],
        "unknown": model.unknown([asked.item]),
        "model": model.version.id,
    }


def _rule(context: RequestContext, row: dict[str, Any], shown: dict[Any, Product]) -> Rule:
    antecedent, consequent = ([shown[item] for item in row[side]] for side in SIDES)
    rule = Rule(antecedent=antecedent, consequent=consequent, confidence=row["confidence"], lift=row["lift"])
    if context.sees_counts:
        return {**rule, "count": row["count"], "support": row["support"]}
    # The full digits of a ratio would give away the two counts behind it.
    return {**rule, "confidence": round(row["confidence"], 2), "lift": round(row["lift"], 1)}


@endpoint("GET", "/v1/model", group=_GROUP, gives=About)
async def about(context: RequestContext, _: None) -> About:
    """The served model and its methods"""
    model = context.model
    return {
        "model": model.version.id,
        "built": model.version.created,
        "methods": {
            name: list(model.methods[each.method]) for name, each in LOOKUPS.items() if each.takes_using
        },
        "has_views": model.has_views,
    }


ENDPOINTS = [find_items, rules, about]
