"""A route for each lookup, and one for a batch of them."""

import asyncio
from collections.abc import Awaitable
from functools import reduce
from operator import or_
from typing import Annotated, Any, TypedDict

import msgspec
from msgspec import Meta

from basket.service.context import RequestContext
from basket.service.endpoint import Endpoint, RawBody, endpoint
from basket.service.fields import chosen_fields
from basket.service.limits import MAX_BATCH
from basket.service.lockstep import Steps
from basket.service.lookups import REQUESTS, cart_of, find, has_no_options, look_up, reply_with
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


def _look_up(context: RequestContext, asked: Any) -> Awaitable[RawBody]:
    return context.service.lockstep.run(_steps(context, asked))


def _steps(context: RequestContext, asked: Any) -> Steps[RawBody]:
    if asked.visitor is not None:
        return RawBody.of(look_up(context, asked))
    if asked.declared.subject == "cart" and has_no_options(asked):
        fields = chosen_fields(context, asked.fields)
        found = yield from context.model.cart_among_others(cart_of(asked), asked.k)
    else:
        found, fields = find(context, asked)
        yield
    return RawBody.of(reply_with(context, asked, found, fields))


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
