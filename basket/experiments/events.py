"""What a shop reports, and the rows that it becomes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from basket.experiments.state import Assignment, ExperimentState
from basket.model.customers import usual_spelling

MAX_VISITOR_LENGTH = 200
SHOWN, CLICK, ADD = range(3)
_ACTIONS = {"shown": SHOWN, "click": CLICK, "clicked": CLICK, "add": ADD, "added": ADD}

Key = Annotated[str, Meta(min_length=1, max_length=MAX_VISITOR_LENGTH)] | int
Slot = Annotated[str, Meta(max_length=60, pattern=r"^[^\x00-\x1f]*$(?!\n)")]


class Event(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """Something that a visitor saw or did."""

    type: Literal["shown", "click", "add", "purchase", "clicked", "added", "purchased"]
    visitor: Annotated[Key, Meta(description="The same id as in the visitor's lookups.")]
    id: Annotated[Key | None, Meta(description="Tells a repeat from a retry; a retry keeps its id.")] = None
    slot: Annotated[Slot, Meta(description="The list's place in the shop, such as product-page.")] = ""
    item: Annotated[str | int | None, Meta(description="The product that was clicked or added.")] = None
    order: Annotated[Key | None, Meta(description="Of a purchase: the order's id in the shop's export.")] = (
        None
    )
    revenue: Annotated[
        Annotated[float, Meta(ge=0, lt=1e15)] | None,
        Meta(description="Of a purchase: its money. Without the key it is ignored."),
    ] = None
    customer: Annotated[Key | None, Meta(description="Lets `basket erase` find this visitor.")] = None

    def __post_init__(self) -> None:
        if self.order is None and self.type not in _ACTIONS:
            raise ValueError("A purchase needs its `order`")


def order_hash(state: ExperimentState, order: str | int) -> int:
    """Shopify's export writes order 1001 as #1001."""
    return state.hash(b"order", str(order).strip().removeprefix("#"))


def customer_hash(state: ExperimentState, customer: str | int) -> int:
    return state.hash(b"customer", usual_spelling(str(customer)))


@dataclass
class EventRows:
    """Rows for the store's tables of these names, in the order of their columns."""

    exposures: list[tuple[int, int, int, int]] = field(default_factory=list)
    interactions: list[tuple[int, int, str, int, int, int, int]] = field(default_factory=list)
    purchases: list[tuple[int, int, int, int, int, float | None, float | None]] = field(default_factory=list)
    customers: list[tuple[int, int, int, int]] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))

    def add_exposure(self, state: ExperimentState, visitor: str, time: int) -> None:
        experiment, key, is_control = state.assign(visitor)
        self.exposures.append((experiment, key, int(is_control), time))

    def add_events(self, state: ExperimentState, events: Iterable[Event], time: int, keyed: bool) -> None:
        assigned: dict[str | int, Assignment] = {}
        for event in events:
            if event.visitor not in assigned:
                assigned[event.visitor] = state.assign(str(event.visitor))
            experiment, visitor, is_control = assigned[event.visitor]
            if event.customer is not None:
                self.customers.append((experiment, customer_hash(state, event.customer), visitor, time))
            if (action := _ACTIONS.get(event.type)) is not None:
                identity = state.hash(b"event", f"{visitor}\0{event.item}\0{event.id}")
                row = experiment, action, event.slot, int(is_control), identity, visitor, time
                self.interactions.append(row)
            elif event.order is not None:
                order, revenue = order_hash(state, event.order), event.revenue if keyed else None
                self.purchases.append((order, visitor, experiment, time, int(keyed), revenue, None))
