"""Read and change stock, prices, blocks and pins."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated, TypedDict

import msgspec
from msgspec import Meta

from basket.recommenders.merchandising import Merchandising
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_K, MAX_MERCHANDISING_BYTES, Id, Money, Text
from basket.service.visit import Visit

_GROUP = "Merchandising"
_NAMED_UNKNOWN = 20
Pair = Annotated[list[Id], Meta(min_length=2, max_length=2)]
Pins = Annotated[list[Id], Meta(max_length=MAX_K)]


class Change(msgspec.Struct, forbid_unknown_fields=True):
    """Whatever is not named stays as it is."""

    stock: Annotated[
        dict[Text, bool | float],
        Meta(description="Id -> whether it is in stock, or the units left.", examples=[{"X": 0}]),
    ] = {}
    prices: Annotated[dict[Text, Money | None], Meta(description="Id -> price; null forgets it.")] = {}
    block: Annotated[list[Id], Meta(description="Never to be recommended.")] = []
    unblock: list[Id] = []
    block_pairs: Annotated[list[Pair], Meta(description="Never recommended for each other.")] = []
    unblock_pairs: list[Pair] = []
    pins: Annotated[dict[Text, Pins], Meta(description="Id -> what leads its lists; [] removes them.")] = {}
    pinned_everywhere: Annotated[Pins | None, Meta(description="What leads every list but bundles.")] = None

    def applied_to(self, state: Merchandising) -> Merchandising:
        state = state.with_stock({item: units > 0 for item, units in self.stock.items()}).with_prices(
            self.prices
        )
        state = state.without_blocks(map(str, self.unblock), _texts(self.unblock_pairs))
        state = state.with_blocks(map(str, self.block), _texts(self.block_pairs))
        state = state.with_pins({item: map(str, pinned) for item, pinned in self.pins.items()})
        if self.pinned_everywhere is not None:
            state = state.with_pinned_everywhere(map(str, self.pinned_everywhere))
        return state

    def ids(self) -> Iterable[Id]:
        lists = [*self.block_pairs, *self.pins.values(), self.pinned_everywhere or []]
        return chain(self.stock, self.prices, self.block, self.pins, *lists)


class InForce(TypedDict):
    """What holds now, under the ids that were given."""

    out_of_stock: list[str]
    prices: dict[str, float]
    blocked: list[str]
    blocked_pairs: list[Pair]
    pins: dict[str, list[str]]
    pinned_everywhere: list[str]


class Changed(TypedDict):
    """The change holds from the next request on, in every worker."""

    totals: Annotated[dict[str, int], Meta(description="The number of entries of each kind that now hold.")]
    unknown: Annotated[list[str | int], Meta(description="The first ids that the model does not know.")]
    unknown_count: Annotated[int, Meta(description="They are stored all the same, for later models.")]


def _texts(pairs: list[Pair]) -> list[tuple[str, str]]:
    return [(str(first), str(second)) for first, second in pairs]


@endpoint("GET", "/v1/merchandising", group=_GROUP, gives=InForce, closed=True)
async def show(visit: Visit, _: None) -> InForce:
    """The stock, prices, blocks and pins that hold"""
    return msgspec.to_builtins(visit.worker.live.merchandising.get(), order="deterministic")


@endpoint(
    "PATCH",
    "/v1/merchandising",
    group=_GROUP,
    takes=Change,
    gives=Changed,
    closed=True,
    max_body=MAX_MERCHANDISING_BYTES,
)
async def change(visit: Visit, asked: Change) -> Changed:
    """Change stock, prices, blocks and pins

    All of the request takes effect, or none of it.
    """
    state = await visit.worker.live.merchandising.change(asked.applied_to)
    unknown = visit.model.unknown(list(dict.fromkeys(asked.ids())))
    return {"totals": state.totals(), "unknown": unknown[:_NAMED_UNKNOWN], "unknown_count": len(unknown)}


ENDPOINTS = [show, change]
