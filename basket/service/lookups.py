"""The lookups over HTTP: a request type for each entry of `LOOKUPS`, and the call to `Model` that answers it.

A request type serves the query string, the JSON body, a batch and the named recommenders alike.
"""

import dataclasses
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from docstring_parser import parse_from_object
from msgspec import Meta

from basket.errors import SettingError
from basket.model import Model
from basket.ranking import Recommendations
from basket.service.context import RequestContext
from basket.service.fields import check_conditions, chosen_fields
from basket.service.limits import MAX_IDS, Conditions, Count, Id, Ids, Money, Names, Text, Visitor, Weights
from basket.service.problems import RefusalError
from basket.service.product_json import Shown
from basket.service.replies import Answer, BundleAnswer, answer
from basket.service.visitors import in_arm
from basket.settings.lookup import LOOKUPS, Filters, ItemFilters, Lookup

Item = Annotated[Id, Meta(description="The product's id, a variant's id, or any alias in the catalogue.")]
Customer = Annotated[Id, Meta(description="The customer's id. An unknown one is a guest.")]
Fields = Annotated[Names, Meta(description="Catalogue fields to return; by default name, price, url, image.")]
K = Annotated[Count, Meta(description="The number of results.")]


def _optional(name: str, kind: Any, description: str, default: Any = ()) -> tuple[str, Any, Any]:
    """A field for `msgspec.defstruct`."""
    return name, Annotated[kind, Meta(description=description)], [] if default == () else default


_SUBJECTS: dict[str | None, list[Any]] = {
    None: [],
    "item": [("item", Item)],
    "items": [("item", Annotated[Ids, Meta(min_length=1, description="The items just viewed.")])],
    "cart": [
        _optional("item", Ids, "The cart. In a URL, repeat the parameter for each item."),
        _optional("items", Ids, "Another name for `item`, which reads better in a body."),
    ],
    "customer": [("customer", Customer)],
}
_KEYWORDS = {
    field[0]: field
    for field in (
        _optional("customer", Id | None, "The customer's id; needs the key.", None),
        _optional("using", Text | None, "A method from /v1/model, or a hybrid: mixed(blend, content).", None),
        _optional("price", Literal["cheaper", "dearer"] | None, "Only those that cost less, or more.", None),
        _optional("bought", Ids | Weights, "Bought since the build. A body may give id: weight."),
        _optional("viewed", Ids | Weights, "Just viewed."),
        _optional("wished", Ids | Weights, "On a wish list."),
        _optional("ignore", Ids, "Past purchases that say nothing of the customer, such as gifts."),
        _optional("segment", Names, "A new customer's segments, such as country=France."),
        _optional("community", Ids, "Other customers, whose purchases to go by."),
    )
}
# A filter's limits over HTTP: by its name, or else by its type.
_LIMITED: dict[Any, Any] = {
    "min_price": Money | None,
    "max_price": Money | None,
    "where": Conditions,
    "exclude": Ids,
    "diversity": Annotated[float, Meta(ge=0, le=1)],
    "prefer_margin": Annotated[float, Meta(ge=0, le=1)],
    tuple[str, ...]: Names,
    str | None: Text | None,
}
_HELP = {
    each.arg_name: each.description or ""
    for kind in (ItemFilters, Filters)
    for each in parse_from_object(kind).params
}


def _filter_fields(kind: type[ItemFilters]) -> list[tuple[str, Any, Any]]:
    return [
        _optional(
            each.name,
            _LIMITED.get(each.name, _LIMITED.get(each.type, each.type)),
            _HELP[each.name],
            each.default,
        )
        for each in dataclasses.fields(kind)
    ]


def request_type(name: str, fields: list[Any], k: int = 10, filters: Any = Filters, **config: Any) -> Any:
    """A Struct with `k`, the filters, `fields`, and then these."""
    every: list[Any] = [("k", K, k), *_filter_fields(filters), ("fields", Fields, []), *fields]
    return msgspec.defstruct(name, every, kw_only=True, forbid_unknown_fields=True, **config)


def _request_for(lookup: Lookup) -> Any:
    keywords = [_KEYWORDS[name] for name in lookup.keywords]
    options = {name: default for name, _, default in (*_filter_fields(Filters), *keywords)}
    return request_type(
        lookup.name.title().replace("-", ""),
        [*_SUBJECTS[lookup.subject], *keywords, ("visitor", Visitor, None)],
        lookup.k,
        tag_field="lookup",
        tag=lookup.name,
        gc=False,
        namespace={
            "__doc__": f"{lookup.title}\n\n{lookup.about}",
            "declared": lookup,
            "method": lookup.method,
            "options_of": attrgetter(*options),
            "usual_options": tuple(options.values()),
        },
    )


REQUESTS = {name: _request_for(lookup) for name, lookup in LOOKUPS.items()}
_DEFAULTS = [(name, default) for name, _, default in _filter_fields(Filters)]


def look_up(context: RequestContext, asked: Any) -> Answer:
    """`asked` is an instance of one of `REQUESTS`."""
    return _answer(context, asked) if asked.visitor is None else in_arm(context, asked, _answer)


def _answer(context: RequestContext, asked: Any) -> Answer:
    return reply_with(context, asked, *find(context, asked))


def has_no_options(asked: Any) -> bool:
    """No filter or keyword of its lookup is given."""
    return asked.options_of(asked) == asked.usual_options


def find(context: RequestContext, asked: Any) -> tuple[Recommendations, Shown]:
    """The list, and the fields to show of it."""
    lookup, model = asked.declared, context.model
    if has_no_options(asked) and lookup.subject != "customer":
        fields = chosen_fields(context, asked.fields)
        return getattr(model, asked.method)(*_subject(lookup, asked), asked.k), fields
    if getattr(asked, "customer", None) is not None:
        context.require_key("A lookup for a customer", "customer")
    fields, filters = chosen_fields(context, asked.fields), given_filters(context, asked)
    subject, keywords = _subject(lookup, asked), _keywords(model, lookup, asked)
    if "price" in keywords and not context.sees_field("price"):
        context.require_key("A comparison of non-public prices", "price")
    try:
        return getattr(model, lookup.method)(*subject, asked.k, **keywords, **filters), fields
    except SettingError as error:
        raise filter_refusal(model, filters, error) from None


def reply_with(context: RequestContext, asked: Any, found: Recommendations, fields: Shown) -> Answer:
    reply, customer = answer(context, found, fields), getattr(asked, "customer", None)
    if customer is not None and not context.model.knows_customer(customer):
        reply["unknown_customer"] = True
    return _with_bundle(context, reply, asked.item, found, fields) if asked.declared.is_bundle else reply


def given_filters(context: RequestContext, asked: Any) -> dict[str, Any]:
    """The filters that are not at their default, as keywords of a lookup."""
    filters = {
        name: value for name, default in _DEFAULTS if (value := getattr(asked, name, default)) != default
    }
    if not filters:
        return filters
    if asked.max_price is not None and asked.max_price < (asked.min_price or 0):
        raise RefusalError(400, "`max_price` is below `min_price`; swap them.", "max_price")
    if (bounds := sorted(filters.keys() & {"min_price", "max_price"})) and not context.sees_field("price"):
        context.require_key("A bound on the non-public price", bounds[0])  # a few would tell any price
    level = filters.get("across", "type").lower()
    if level not in ("type", "category", "brand") and not context.sees_field(level):
        context.require_key(f"Grouping by the non-public field {level[:100]!r}", "across")
    if "prefer_margin" in filters:
        context.require_key("A list that leans towards margin", "prefer_margin")  # its scores tell margins
    check_conditions(context, asked.where)
    return filters


def filter_refusal(model: Model, filters: dict[str, Any], error: SettingError) -> RefusalError:
    """The model's error, with the name of the filter that also fails by itself."""
    for name, value in filters.items():
        try:
            model.best_sellers(1, **{name: value})
        except SettingError as alone:
            return RefusalError(400, str(alone), name)
    return RefusalError(400, str(error))


def cart_of(asked: Any) -> list[Any]:
    if len(cart := asked.item + asked.items) > MAX_IDS:
        raise RefusalError(400, f"The cart has over {MAX_IDS} items; send the latest ones.", "items")
    return cart


def _subject(lookup: Lookup, asked: Any) -> tuple[Any, ...]:
    """The arguments before `k`."""
    if lookup.subject == "cart":
        return (cart_of(asked),)
    return (getattr(asked, lookup.parameter),) if lookup.parameter else ()


def _keywords(model: Model, lookup: Lookup, asked: Any) -> dict[str, Any]:
    keywords = {}
    for name in lookup.keywords:
        if (value := getattr(asked, name)) is not None and value != []:
            keywords[name] = value
    if "using" in keywords:
        try:
            model.check_method(asked.using, lookup.method)
        except SettingError as error:
            raise RefusalError(400, str(error), "using") from None
    return keywords


def _with_bundle(
    context: RequestContext, reply: Answer, item: Any, found: Recommendations, fields: Shown
) -> BundleAnswer:
    if (facts := context.model.product(item)) is None:
        return {**reply, "item": None, "total_price": None}
    shown: Any = {"id": facts["item"]} | {name: facts.get(name) for name in fields if name != "variant"}
    if not facts["on_sale"]:
        shown["available"] = False
    ids = [item, *context.model.field_values(["item"], [code for run in found.runs for code in run.codes])[0]]
    total = context.model.total_price(ids) if len(ids) > 1 and context.sees_field("price") else None
    return {**reply, "item": shown, "total_price": total}
