"""Register, list, remove and call named recommenders."""

from typing import Annotated, Any, TypedDict

import msgspec
from msgspec import Meta

from basket.errors import ModelError, SettingError
from basket.service.context import RequestContext
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_RECOMMENDERS, Count, Ids, Visitor
from basket.service.lookups import look_up
from basket.service.named import AnyRecommender, NamedRecommender, registered_parts
from basket.service.problems import RefusalError
from basket.service.replies import Answer

_GROUP = "Named recommenders"
Stored = dict[str, dict[str, Any]]


class Listing(TypedDict):
    """Configurations, as they were registered and with their defaults filled in."""

    recommenders: list[AnyRecommender]


class Call(msgspec.Struct, forbid_unknown_fields=True):
    k: Annotated[Count | None, Meta(description="The number of results, if not the configured one.")] = None
    exclude: Annotated[Ids, Meta(description="Products to leave out.")] = []
    visitor: Visitor = None


@endpoint("POST", "/_recommender", group=_GROUP, takes=AnyRecommender, gives=AnyRecommender, closed=True)
async def register(context: RequestContext, recommender: NamedRecommender) -> NamedRecommender:
    """Register a recommender

    It replaces any other of the same id, and outlasts restarts and new models.
    """
    _try_out(context, recommender)

    def add(stored: Stored) -> Stored:
        if recommender.id not in stored and len(stored) >= MAX_RECOMMENDERS:
            raise RefusalError(409, f"There are {MAX_RECOMMENDERS} recommenders already; remove one.", "id")
        return stored | {recommender.id: msgspec.to_builtins(recommender)}

    await context.service.live.recommenders.change(add)
    return recommender


@endpoint("GET", "/_recommender", group=_GROUP, gives=Listing, volatile=True)
async def list_all(context: RequestContext, _: None) -> Listing:
    """List the recommenders"""
    stored = context.service.live.recommenders.get()
    return {"recommenders": [_find(stored, name, "ids") for name in sorted(stored)]}


@endpoint("GET", "/_recommender/{ids}", group=_GROUP, gives=Listing, volatile=True)
async def list_some(context: RequestContext, _: None) -> Listing:
    """List some recommenders

    Commas separate the ids.
    """
    return _named(context)


@endpoint("DELETE", "/_recommender/{ids}", group=_GROUP, gives=Listing, closed=True)
async def remove(context: RequestContext, _: None) -> Listing:
    """Remove recommenders

    Commas separate the ids. The reply lists what was removed.
    """
    removed = _named(context)
    names = {each.id for each in removed["recommenders"]}

    def take_out(stored: Stored) -> Stored:
        kept = {name: stored[name] for name in stored.keys() - names}
        for name in sorted(kept):
            for part in _parts_of(kept[name]):
                if part in names and not context.model.has_method(part):
                    raise RefusalError(
                        409, f"{part!r} is a part of {name!r}; change or remove that first.", "ids"
                    )
        return kept

    await context.service.live.recommenders.change(take_out)
    return removed


@endpoint("GET", "/_recommendations/{recommender}/{id}", group=_GROUP, takes=Call, gives=Answer)
async def call(context: RequestContext, asked: Call) -> Answer:
    """Call a recommender

    `id` is an item's for the type Item, and a customer's for the type User, which needs the key. Fields
    that are not public go out only with the key.
    """
    name, subject = context.path_values
    recommender = _find(context.service.live.recommenders.get(), name, "recommender")
    columns = _output_columns(context, recommender)
    reply: Any = _answer(context, recommender, subject, asked, columns)
    if columns.get("title") == "name":
        reply = msgspec.json.decode(msgspec.json.encode(reply))
        for entry in reply["recommendations"]:
            entry["title"] = entry["name"] if "name" in columns else entry.pop("name")
    return reply


def _answer(
    context: RequestContext, recommender: NamedRecommender, subject: str, asked: Call, columns: dict[str, str]
) -> Answer:
    _add_parts(context, recommender)
    params = recommender.params
    fields = ["id", *columns.values()] if recommender.output.fields else []
    options = {"k": asked.k or params.k, "category": params.category, "exclude": asked.exclude}
    return look_up(context, recommender.lookup(subject, fields=fields, visitor=asked.visitor, **options))


def _add_parts(context: RequestContext, recommender: NamedRecommender) -> None:
    """Let this request's model know the recommenders that the hybrid names. A method's name stays its own."""
    stored = context.service.live.recommenders.get()

    def find(name: str) -> NamedRecommender | None:
        if context.model.has_method(name):
            return None
        if name == recommender.id:  # it may not be stored yet
            return recommender
        return _find(stored, name, "using") if name in stored else None

    try:
        if parts := registered_parts(recommender, find):
            context.model = context.model.with_parts(parts)
    except SettingError as error:
        raise RefusalError(400, str(error), "using") from None


def _parts_of(configuration: dict[str, Any]) -> list[str]:
    """A stored configuration that is wrong uses nothing."""
    try:
        return msgspec.convert(configuration, AnyRecommender).params.parts
    except (msgspec.ValidationError, SettingError):
        return []


def _output_columns(context: RequestContext, recommender: NamedRecommender) -> dict[str, str]:
    """OutputFields field -> its catalogue column, for those that this caller may see."""
    known = context.model.catalogue.columns
    columns = {
        name: "name" if name == "title" and name not in known else name for name in recommender.output.fields
    }
    return {name: column for name, column in columns.items() if context.sees_field(column)}


def _try_out(context: RequestContext, recommender: NamedRecommender) -> None:
    """Refuse now what the model could not answer later."""
    places = {
        "fields": "output.fields",
        "using": "params.using" if recommender.params.using else "params.aggregation_type",
        "category": "params.category",
        "item": "params.rec_info.field",
    }
    try:
        _answer(context, recommender, "", Call(), _output_columns(context, recommender))
    except RefusalError as error:
        raise RefusalError(400, error.detail, places.get(error.parameter or "", "params")) from None
    context.lookups = context.fallbacks = 0


def _named(context: RequestContext) -> Listing:
    stored = context.service.live.recommenders.get()
    names = dict.fromkeys(context.path_values[0].strip("/").split(","))
    return {"recommenders": [_find(stored, name, "ids") for name in names]}


def _find(stored: Stored, name: str, parameter: str) -> AnyRecommender:
    if name not in stored:
        raise RefusalError(
            404, f"There is no recommender {name[:100]!r}; /_recommender lists them.", parameter
        )
    try:
        return msgspec.convert(stored[name], AnyRecommender)
    except msgspec.ValidationError as error:
        raise ModelError(f"The stored recommender {name!r} is wrong ({error}); register it again.") from None


ENDPOINTS = [register, list_all, list_some, remove, call]
