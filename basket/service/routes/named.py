"""Register, list, remove and call named recommenders."""

from typing import Annotated, Any, TypedDict
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from basket.errors import ModelError
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_RECOMMENDERS, Count, Ids
from basket.service.lookups import Lookup
from basket.service.named import AnyRecommender, Recommender
from basket.service.problems import RefusalError
from basket.service.replies import Answer
from basket.service.visit import Visit

_GROUP = "Named recommenders"
Stored = dict[str, dict[str, Any]]


class Listing(TypedDict):
    """Configurations, as they were registered and with their defaults filled in."""

    recommenders: list[AnyRecommender]


class Call(msgspec.Struct, forbid_unknown_fields=True):
    k: Annotated[Count | None, Meta(description="The number of results, if not the configured one.")] = None
    exclude: Annotated[Ids, Meta(description="Products to leave out.")] = []


@endpoint("POST", "/_recommender", group=_GROUP, takes=AnyRecommender, gives=AnyRecommender, closed=True)
async def register(visit: Visit, recommender: Recommender) -> Recommender:
    """Register a recommender

    It replaces any other of the same id, and outlasts restarts and new models.
    """
    _try_out(visit, recommender)

    def add(stored: Stored) -> Stored:
        if recommender.id not in stored and len(stored) >= MAX_RECOMMENDERS:
            raise RefusalError(409, f"There are {MAX_RECOMMENDERS} recommenders already; remove one.", "id")
        return stored | {recommender.id: msgspec.to_builtins(recommender)}

    await visit.worker.live.recommenders.change(add)
    return recommender


@endpoint("GET", "/_recommender", group=_GROUP, gives=Listing, volatile=True)
async def list_all(visit: Visit, _: None) -> Listing:
    """List the recommenders"""
    stored = visit.worker.live.recommenders.get()
    return {"recommenders": [_find(stored, name, "ids") for name in sorted(stored)]}


@endpoint("GET", "/_recommender/{ids:str}", group=_GROUP, gives=Listing, volatile=True)
async def list_some(visit: Visit, _: None) -> Listing:
    """List some recommenders

    Commas separate the ids.
    """
    return _named(visit)


@endpoint("DELETE", "/_recommender/{ids:str}", group=_GROUP, gives=Listing, closed=True)
async def remove(visit: Visit, _: None) -> Listing:
    """Remove recommenders

    Commas separate the ids. The reply lists what was removed.
    """
    removed = _named(visit)
    names = {each.id for each in removed["recommenders"]}
    await visit.worker.live.recommenders.change(lambda stored: {n: stored[n] for n in stored.keys() - names})
    return removed


@endpoint("GET", "/_recommendations/{recommender:str}/{id:path}", group=_GROUP, takes=Call, gives=Answer)
async def call(visit: Visit, asked: Call) -> Answer:
    """Call a recommender

    `id` is an item's for the type Item, and a customer's for the type User, which needs the key. Fields
    that are not public go out only with the key.
    """
    # The router tidies slashes, which would change an id that holds some.
    rest = visit.scope["raw_path"].decode(errors="replace").lstrip("/").partition("/")[2]
    name, _, subject = map(unquote, rest.partition("/"))
    recommender = _find(visit.worker.live.recommenders.get(), name, "recommender")
    columns = _output_columns(visit, recommender)
    reply: Any = _lookup(recommender, subject, asked, columns).answer(visit)
    for entry in reply["recommendations"] if columns.get("title") == "name" else ():
        entry["title"] = entry["name"] if "name" in columns else entry.pop("name")
    return reply


def _lookup(recommender: Recommender, subject: str, asked: Call, columns: dict[str, str]) -> Lookup:
    params = recommender.params
    fields = ["id", *columns.values()] if recommender.output.fields else []
    options = {"k": asked.k or params.k, "category": params.category, "exclude": asked.exclude}
    return recommender.lookup(subject, fields=fields, **options)


def _output_columns(visit: Visit, recommender: Recommender) -> dict[str, str]:
    """Output field -> its catalogue column, for those that this caller may see."""
    known = visit.model.catalogue.columns
    columns = {
        name: "name" if name == "title" and name not in known else name for name in recommender.output.fields
    }
    return {name: column for name, column in columns.items() if visit.sees_field(column)}


def _try_out(visit: Visit, recommender: Recommender) -> None:
    """Refuse now what the model could not answer later."""
    places = {
        "fields": "output.fields",
        "using": "params.using" if recommender.params.using else "params.aggregation_type",
        "category": "params.category",
        "item": "params.rec_info.field",
    }
    try:
        _lookup(recommender, "", Call(), _output_columns(visit, recommender)).answer(visit)
    except RefusalError as error:
        raise RefusalError(400, error.detail, places.get(error.parameter or "", "params")) from None
    visit.lookups = visit.fallbacks = 0


def _named(visit: Visit) -> Listing:
    stored = visit.worker.live.recommenders.get()
    names = dict.fromkeys(visit.scope["path_params"]["ids"].split(","))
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
