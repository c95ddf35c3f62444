"""Register, list, remove and call named recommenders."""

from typing import Annotated, Any, TypedDict
from urllib.parse import unquote

import msgspec
from msgspec import Meta

from basket.errors import ModelError, SettingError
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_RECOMMENDERS, Count, Ids
from basket.service.named import AnyRecommender, Recommender, registered_parts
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

    def take_out(stored: Stored) -> Stored:
        kept = {name: stored[name] for name in stored.keys() - names}
        for name in sorted(kept):
            for part in _parts_of(kept[name]):
                if part in names and not visit.model.has_method(part):
                    raise RefusalError(
                        409, f"{part!r} is a part of {name!r}; change or remove that first.", "ids"
                    )
        return kept

    await visit.worker.live.recommenders.change(take_out)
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
    reply: Any = _answer(visit, recommender, subject, asked, columns)
    for entry in reply["recommendations"] if columns.get("title") == "name" else ():
        entry["title"] = entry["name"] if "name" in columns else entry.pop("name")
    return reply


def _answer(
    visit: Visit, recommender: Recommender, subject: str, asked: Call, columns: dict[str, str]
) -> Answer:
    _add_parts(visit, recommender)
    params = recommender.params
    fields = ["id", *columns.values()] if recommender.output.fields else []
    options = {"k": asked.k or params.k, "category": params.category, "exclude": asked.exclude}
    return recommender.lookup(subject, fields=fields, **options).answer(visit)


def _add_parts(visit: Visit, recommender: Recommender) -> None:
    """Let this visit's model know the recommenders that the hybrid names. A method's name stays its own."""
    stored = visit.worker.live.recommenders.get()

    def find(name: str) -> Recommender | None:
        if visit.model.has_method(name):
            return None
        if name == recommender.id:  # it may not be stored yet
            return recommender
        return _find(stored, name, "using") if name in stored else None

    try:
        if parts := registered_parts(recommender, find):
            visit.model = visit.model.with_parts(parts)
    except SettingError as error:
        raise RefusalError(400, str(error), "using") from None


def _parts_of(configuration: dict[str, Any]) -> list[str]:
    """A stored configuration that is wrong uses nothing."""
    try:
        return msgspec.convert(configuration, AnyRecommender).params.parts
    except (msgspec.ValidationError, SettingError):
        return []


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
        _answer(visit, recommender, "", Call(), _output_columns(visit, recommender))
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
