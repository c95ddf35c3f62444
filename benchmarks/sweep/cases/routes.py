"""The service's routes, beside a FastAPI route that returns fixed bytes."""

from typing import Any

from benchmarks.sweep.case import Case, floor
from benchmarks.sweep.inputs import Question
from benchmarks.sweep.requests import Requests

_FIXED = floor("FastAPI, fixed bytes", Requests("GET /v1/also-bought?item={item}", model=None))
_REGISTER = Requests("POST /_recommender", lambda _: {"id": "similar", "type": "Item"})


def _route(name: str, line: str, shop: str = "market", **options: Any) -> Case:
    return Case(name, Requests(line, **options), _FIXED, shop)


def _page_view(question: Question) -> Any:
    events = [{"type": "shown", "visitor": question.customer, "item": item} for item in question.cart]
    return {"events": events}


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
    _route("experiment-results", "GET /v1/experiment", model="experiment-model", most=1),
    _route("ratings", "GET /v1/ratings?customer={customer}&item={items}", "club", model="ratings-model"),
    _route("merchandising", "PATCH /v1/merchandising", body=lambda q: {"stock": {q.item: 0}}, most=10),
]
