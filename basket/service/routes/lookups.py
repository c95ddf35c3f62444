"""A route for each lookup, and one for a batch of them."""

import asyncio
from functools import reduce
from operator import or_
from typing import Annotated, Any, TypedDict

import msgspec
from msgspec import Meta

from basket.service.context import RequestContext
from basket.service.endpoint import Endpoint, endpoint
from basket.service.limits import MAX_BATCH
from basket.service.lookups import REQUESTS, find, look_up, reply_with
from basket.service.problems import RefusalError
from basket.service.replies import Answer, BundleAnswer, ModelVersion
from basket.settings.lookup import LOOKUPS, Lookup

_GROUP = "Lookups"
AnyLookup: Any = reduce(or_, REQUESTS.values())


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    lookups: Annotated[
        list[AnyLookup],
        Meta(
            max_length=MAX_BATCH,
            description="Each names its route in `lookup`, beside that route's parameters.",
            examples=[[{"lookup": "best-sellers", "k": 3}, {"lookup": "also-bought", "item": "X"}]],
        ),
    ]


class BatchAnswer(TypedDict):
    """One answer a lookup, in their order. That of a bundle has `item` and `total_price` as well."""

    results: list[Answer]
    model: ModelVersion


async def _look_up(context: RequestContext, asked: Any) -> Answer:
    """Yields to the event loop between its stages, so that under load the waiting requests are all parsed,
    then all scored, all explained, and all sent. Each stage's code then stays in the CPU's cache."""
    await asyncio.sleep(0)
    if asked.visitor is not None:
        answer = look_up(context, asked)
    else:
        found, fields = find(context, asked)
        await asyncio.sleep(0)
        answer = reply_with(context, asked, found, fields)
    await asyncio.sleep(0)
    return answer


def _routes(lookup: Lookup) -> list[Endpoint]:
    """Lookups for a cart or a customer take a body too. They seldom recur, so they are not cached."""
    is_personal = lookup.subject in ("cart", "customer")
    return [
        Endpoint(
            method=method,
            path=f"/v1/{lookup.name}",
            work=_look_up,
            about=REQUESTS[lookup.name].__doc__,
            group=_GROUP,
            takes=REQUESTS[lookup.name],
            gives=BundleAnswer if lookup.is_bundle else Answer,
            closed=lookup.subject == "customer",
            cached=not is_personal,
            query_for_body=True,
        )
        for method in (("GET", "POST") if is_personal else ("GET",))
    ]


@endpoint("POST", "/v1/batch", group=_GROUP, takes=Batch, gives=BatchAnswer)
async def batch(context: RequestContext, asked: Batch) -> BatchAnswer:
    """Several lookups in one request

    One model answers them all. If one is refused, so is the batch.
    """
    results = []
    for number, lookup in enumerate(asked.lookups):
        try:
            results.append(look_up(context, lookup))
        except RefusalError as error:
            raise RefusalError(error.status, error.detail, f"lookups[{number}].{error.parameter}") from None
        await asyncio.sleep(0)  # single lookups need not wait for a long batch
    return {"results": results, "model": context.model.version.id}


ENDPOINTS = [*(route for lookup in LOOKUPS.values() for route in _routes(lookup)), batch]
