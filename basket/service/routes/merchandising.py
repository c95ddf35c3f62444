"""Read and change stock, prices, blocks and pins."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from basket.ranking.merchandising import Merchandising
from basket.ranking.product_ids import ProductIds
from basket.service.context import RequestContext
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_K, MAX_MERCHANDISING_BYTES, Id, Money, Text
from basket.service.problems import RefusalError

_GROUP = "Merchandising"
_NAMED_UNKNOWN = 20
Pair = Annotated[list[Id], Meta(min_length=2, max_length=2)]
Pins = Annotated[list[Id], Meta(max_length=MAX_K)]
Stock = bool | Annotated[float, Meta(gt=-1e15, lt=1e15)]

# Values by product are checked in `_by_product`, since msgspec's own errors leave out a dict's key.
GivenStock = Annotated[Any, Meta(extra_json_schema={"type": ["boolean", "number", "string"]})]
GivenPrice = Annotated[Any, Meta(extra_json_schema={"type": ["number", "string", "null"]})]
GivenPins = Annotated[Any, Meta(extra_json_schema=msgspec.json.schema(Pins))]


class Change(msgspec.Struct, forbid_unknown_fields=True):
    """Whatever is not named stays as it is."""

    stock: Annotated[
        dict[Text, GivenStock],
        # /docs sends an example as it stands, so it must change nothing.
        Meta(description='Id -> whether it is in stock, or the units left: `{"A": 0}`.', examples=[{}]),
    ] = {}
    prices: Annotated[dict[Text, GivenPrice], Meta(description="Id -> price; null forgets it.")] = {}
    block: Annotated[list[Id], Meta(description="Never to be recommended.")] = []
    unblock: list[Id] = []
    block_pairs: Annotated[list[Pair], Meta(description="Never recommended for each other.")] = []
    unblock_pairs: list[Pair] = []
    pins: Annotated[
        dict[Text, GivenPins], Meta(description="Id -> what leads its lists; [] removes them.")
    ] = {}
    pinned_everywhere: Annotated[Pins | None, Meta(description="What leads every list but bundles.")] = None

    def __post_init__(self) -> None:
        self.stock = _by_product("stock", self.stock, Stock, "true, false or a number of units")
        self.prices = _by_product("prices", self.prices, Money | None, "an amount such as 12.50, or null")
        self.pins = _by_product("pins", self.pins, Pins, f"a list of up to {MAX_K} ids")

    def applied_to(self, state: Merchandising, ids: ProductIds) -> Merchandising:
        state = state.under(ids).with_stock({item: units > 0 for item, units in self.stock.items()}, ids)
        state = state.with_prices(self.prices, ids)
        state = state.without_blocks(map(str, self.unblock), _texts(self.unblock_pairs), ids)
        state = state.with_blocks(map(str, self.block), _texts(self.block_pairs), ids)
        state = state.with_pins({item: map(str, pinned) for item, pinned in self.pins.items()}, ids)
        if self.pinned_everywhere is not None:
            state = state.with_pinned_everywhere(map(str, self.pinned_everywhere), ids)
        return state

    def pinned(self) -> Iterable[Id]:
        return chain(*self.pins.values(), self.pinned_everywhere or [])

    def ids(self) -> Iterable[Id]:
        return chain(self.stock, self.prices, self.block, self.pins, *self.block_pairs, self.pinned())


class InForce(TypedDict):
    """What holds now, under the products' own ids."""

    out_of_stock: list[str]
    in_stock: list[str]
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
    hidden_pins: NotRequired[
        Annotated[list[str], Meta(description="Just pinned, but out of stock, blocked or not published.")]
    ]


def _by_product(field: str, values: dict[str, Any], kind: Any, wanted: str) -> dict[str, Any]:
    """Numbers may come as text, as shop systems send them."""
    try:
        return msgspec.convert(values, dict[str, kind], strict=False)
    except msgspec.ValidationError:
        item = next(item for item, value in values.items() if not _fits(value, kind))
        name = f"{field}.{item[:100]}"
        raise RefusalError(400, f"`{name}` is wrong; give {wanted}.", name) from None


def _fits(value: Any, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _texts(pairs: list[Pair]) -> list[tuple[str, str]]:
    return [(str(first), str(second)) for first, second in pairs]


@endpoint("GET", "/v1/merchandising", group=_GROUP, gives=InForce, closed=True)
async def show(context: RequestContext, _: None) -> InForce:
    """The stock, prices, blocks and pins that hold"""
    return msgspec.to_builtins(context.service.live.merchandising.get(), order="deterministic")


@endpoint(
    "PATCH",
    "/v1/merchandising",
    group=_GROUP,
    takes=Change,
    gives=Changed,
    closed=True,
    max_body=MAX_MERCHANDISING_BYTES,
)
async def change(context: RequestContext, asked: Change) -> Changed:
    """Change stock, prices, blocks and pins

    All of the request takes effect, or none of it.
    """
    model = context.model
    state = await context.service.live.merchandising.change(
        lambda old: asked.applied_to(old, model.product_ids)
    )
    unknown = model.unknown(list(dict.fromkeys(asked.ids())))
    reply = Changed(totals=state.totals(), unknown=unknown[:_NAMED_UNKNOWN], unknown_count=len(unknown))
    if hidden := model.with_merchandising(state).unavailable(map(str, asked.pinned())):
        reply["hidden_pins"] = hidden
    return reply


ENDPOINTS = [show, change]
