"""The service's routes, beside a FastAPI route that returns fixed bytes."""

import sqlite3
from collections.abc import Callable
from typing import Any

from benchmarks.sweep.calls import Call
from benchmarks.sweep.case import Case, Run, floor
from benchmarks.sweep.inputs import QUESTIONS, Inputs, Question
from benchmarks.sweep.requests import Requests

_FIXED = floor("FastAPI, fixed bytes", Requests("GET /v1/also-bought?item={item}", model=None))
_REGISTER = Requests("POST /_recommender", lambda _: {"id": "similar", "type": "Item"})


def _route(name: str, line: str, shop: str = "market", **options: Any) -> Case:
    return Case(name, Requests(line, **options), _FIXED, shop)


def _page_view(question: Question) -> Any:
    events = [{"type": "shown", "visitor": question.customer, "item": item} for item in question.cart]
    return {"events": events}


class _EventsCounted(Call):
    """As often as there are requests."""

    def __init__(self) -> None:
        super().__init__(self._count)

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        return [run._replace(seconds=run.seconds * QUESTIONS) for run in super().measure(shop)]

    @staticmethod
    def _count(shop: Inputs) -> Callable[[], Any]:
        store = sqlite3.connect(shop.file("experiment-model") / "state/events.sqlite")
        return lambda: store.execute(
            "SELECT slot, count(*) FROM basket_interactions GROUP BY slot"
        ).fetchall()


_COUNTED = floor("SQLite counts the events by slot", _EventsCounted())

CASES = [
    _route("bought-together", "GET /v1/bought-together?item={item}"),
    _route("also-bought", "GET /v1/also-bought?item={item}"),
    _route("also-bought-across", "GET /v1/also-bought?item={item}&across=type"),
    _route("also-bought-margin", "GET /v1/also-bought?item={item}&prefer_margin=1", model="shop-model"),
    _route("complements", "GET /v1/complements?item={item}"),
    _route("alternatives", "GET /v1/alternatives?item={item}"),
    _route("cart", "GET /v1/cart?item={items}"),
    _route("cart-post", "POST /v1/cart", body=lambda q: {"items": q.cart, "customer": q.customer}),
    _route("for-customer", "GET /v1/for-customer?customer={customer}"),
    _route("buy-again", "GET /v1/buy-again?customer={customer}"),
    _route("best-sellers", "GET /v1/best-sellers"),
    _route("trending", "GET /v1/trending"),
    _route("rules", "GET /v1/rules?item={item}"),
    _route("search", "GET /v1/search?q={item:.3}"),
    _route(
        "batch-of-five",
        "POST /v1/batch",
        body=lambda q: {"lookups": [{"lookup": "also-bought", "item": item} for item in q.cart]},
    ),
    _route("named", "GET /_recommendations/similar/{item}", first=_REGISTER),
    _route("alternatives-with-views", "GET /v1/alternatives?item={item}", model="views-model"),
    _route("visitor", "GET /v1/also-bought?item={item}&visitor={customer}", model="experiment-model"),
    _route("events", "POST /v1/events", body=_page_view, model="experiment-model"),
    Case("experiment-results", Requests("GET /v1/experiment", model="experiment-model", most=1), _COUNTED),
    _route("ratings", "GET /v1/ratings?customer={customer}&item={items}", "club", model="ratings-model"),
    _route("merchandising", "PATCH /v1/merchandising", body=lambda q: {"stock": {q.item: 0}}, most=10),
]
