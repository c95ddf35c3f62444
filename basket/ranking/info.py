"""What a model says about itself, beside its tables: the types of `info.json`."""

from typing import Any, TypedDict


class Wording(TypedDict):
    """A neighbour table's reasons read "<lead> 784 of the 1,013 <what> <item>"."""

    lead: str
    what: str


WORDING = {
    "basket": Wording(lead="in", what="orders with"),
    "customer": Wording(lead="bought by", what="customers who bought"),
    "fan": Wording(lead="liked by", what="customers who liked"),
    "rater": Wording(lead="rated by", what="customers who rated"),
    "visit": Wording(lead="viewed in", what="visits that viewed"),
}
"""By what the table counts."""


class SalesWindows(TypedDict):
    """The orders behind best sellers (`recent`) and trends (`latest` against earlier), named and counted."""

    orders: int
    recent: str
    recent_orders: int
    latest: str
    latest_orders: int
    earlier_orders: int


class HitRates(TypedDict):
    """In a list of ten, on held-out carts."""

    guests: float
    customers: float | None
    best_sellers: float
    carts: int
    methods: dict[str, float]


class Info(TypedDict, total=False):
    """The build writes the first keys, and each method its own. A model from before 0.3 may lack some."""

    orders: int
    customers: int
    items: int
    first_order: str | None
    last_order: str | None
    report: dict[str, Any]
    """The reader's `Report`."""
    settings: dict[str, Any]
    choices: list[str]
    customer_key: str
    """The fingerprint of the key, if customers' ids are hashed."""
    run: dict[str, Any]
    """The record of the job that published it."""

    neighbours: dict[str, Wording]
    """One for each table `neighbours.<name>`. `using` takes these names."""
    views: Wording
    discovery: Wording
    """Of EASE on histories."""
    thresholds: dict[str, Any]
    bundle_share: float
    """Of the products sold, those that have a bundle."""
    periods: SalesWindows
    blend: dict[str, Any]
    expected: HitRates | None
    als: dict[str, float]
