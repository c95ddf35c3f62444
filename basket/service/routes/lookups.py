"""A route for each lookup, and one for a batch of them."""

import asyncio
from typing import Annotated, TypedDict, get_args

import msgspec
from msgspec import Meta

from basket.service.endpoint import Endpoint, endpoint
from basket.service.limits import MAX_BATCH
from basket.service.lookups import AnyLookup, BoughtTogether, BuyAgain, Cart, ForCustomer, Lookup
from basket.service.problems import RefusalError
from basket.service.replies import Answer, BundleAnswer, ModelVersion
from basket.service.visit import Visit

_GROUP = "Lookups"
_OPEN_ENDED = (Cart, ForCustomer, BuyAgain)
"""These take a body too. Their requests seldom recur, so they stay out of the reply cache."""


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


async def _look_up(visit: Visit, lookup: Lookup) -> Answer:
    """Gives way before and after, so that under load the waiting requests are all parsed, then all scored,
    then all sent. Each stage's code then stays in the processor's cache, for a fifth more throughput."""
    await asyncio.sleep(0)
    answer = lookup.answer(visit)
    await asyncio.sleep(0)
    return answer


def _route(kind: type[Lookup], method: str) -> Endpoint:
    return Endpoint(
        method=method,
        path=f"/v1/{kind.__struct_config__.tag}",
        work=_look_up,
        about=kind.__doc__ or "",
        group=_GROUP,
        takes=kind,
        gives=BundleAnswer if kind is BoughtTogether else Answer,
        closed=kind.personal,
        cached=kind not in _OPEN_ENDED,
    )


@endpoint("POST", "/v1/batch", group=_GROUP, takes=Batch, gives=BatchAnswer)
async def batch(visit: Visit, asked: Batch) -> BatchAnswer:
    """Several lookups in one request

    One model answers them all. If one is refused, so is the batch.
    """
    results = []
    for number, lookup in enumerate(asked.lookups):
        try:
            results.append(lookup.answer(visit))
        except RefusalError as error:
            raise RefusalError(error.status, error.detail, f"lookups[{number}].{error.parameter}") from None
        await asyncio.sleep(0)  # single lookups need not wait for a long batch
    return {"results": results, "model": visit.model.version.id}


ENDPOINTS = [
    _route(kind, method)
    for kind in get_args(AnyLookup)
    for method in (("GET", "POST") if kind in _OPEN_ENDED else ("GET",))
] + [batch]
