"""Lookups, beside those of the library implicit. A case asks each of the shop's questions once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.sweep.calls import Call, on
from benchmarks.sweep.case import Beside, Case, floor, peer
from benchmarks.sweep.inputs import Inputs, Question

Ask = Callable[[Any, Question], Any]


class Implicit:
    """A fitted model, behind the shop's own ids."""

    def __init__(self, shop: Inputs, method: str) -> None:
        lines = shop.lines().unique(["customer_id", "sku"])
        self.items, customers = (lines[name].unique().sort().to_numpy() for name in ("sku", "customer_id"))
        self.code_of, self.row_of = ({id: n for n, id in enumerate(ids)} for ids in (self.items, customers))
        cells = [lines[name].rank("dense").to_numpy() - 1 for name in ("customer_id", "sku")]
        self.bought = csr_matrix((np.ones(lines.height), tuple(cells)))
        with threadpool_limits(1, "blas"):  # a longer fit would not change the time of a lookup
            self.model = (
                AlternatingLeastSquares(64, iterations=1) if method == "ALS" else CosineRecommender(50)
            )
            self.model.fit(self.bought, show_progress=False)

    def also_bought(self, question: Question) -> Any:
        return self._listed(*self.model.similar_items(self.code_of[question.item], N=11))

    def cart(self, question: Question) -> Any:
        codes = [self.code_of[item] for item in question.cart]
        cart = csr_matrix((np.ones(len(codes)), codes, [0, len(codes)]), shape=(1, len(self.items)))
        return self._listed(*self.model.recommend(0, cart))

    def for_customer(self, question: Question) -> Any:
        row = self.row_of[question.customer]
        return self._listed(*self.model.recommend(row, self.bought[row]))

    def item_table(self) -> Any:
        return self.model.similar_items(np.arange(len(self.items)), N=11)

    def customer_table(self) -> Any:
        return self.model.recommend(np.arange(len(self.row_of)), self.bought)

    def _listed(self, codes: Any, scores: Any) -> list[tuple[str, float]]:
        return list(zip(self.items[codes], scores.tolist(), strict=True))


def _asking(load: Callable[[Inputs], Any], ask: Ask) -> Call:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        model, questions = load(shop), shop.questions()
        return lambda: [ask(model, question) for question in questions]

    return Call(prepare)


def _lookup(name: str, ask: Ask, beside: Beside, model: str = "model", shop: str = "market") -> Case:
    return Case(name, _asking(lambda shop: shop.model(model), ask), beside, shop)


def _implicit(method: str, ask: Ask) -> Beside:
    return peer(f"implicit's {method}", _asking(lambda shop: Implicit(shop, method), ask))


def _table(name: str, method: str, beside: Beside, **options: Any) -> Case:
    return Case(name, on(Inputs.model, lambda model: getattr(model, method)(**options)), beside)


def _implicit_table(method: str, table: Callable[[Implicit], Any]) -> Beside:
    return peer(f"implicit's {method}", on(lambda shop: Implicit(shop, method), table))


def _rules_with(rules: pl.DataFrame, question: Question) -> pl.DataFrame:
    return rules.filter(pl.col("antecedent").list.contains(question.item)).top_k(10, by="confidence")


_SIMILAR = _implicit("cosine", Implicit.also_bought)
_CART = _implicit("cosine", Implicit.cart)
_NEIGHBOURS = _implicit("cosine", Implicit.for_customer)
_FACTORS = _implicit("ALS", Implicit.for_customer)
_ITEM_TABLE = _implicit_table("cosine", Implicit.item_table)
_CUSTOMER_TABLE = _implicit_table("ALS", Implicit.customer_table)
_A_STORED_LIST = floor("implicit reads a stored list", _SIMILAR.timed)
_ALL_STORED_LISTS = floor("implicit reads all stored lists", _ITEM_TABLE.timed)
_A_CART = floor("implicit's cosine for a cart", _CART.timed)
_A_CUSTOMER = floor("implicit's cosine for a customer", _NEIGHBOURS.timed)
_FILTER = peer("a polars filter", _asking(lambda shop: shop.model().rules, _rules_with))
_RATED = {"model": "ratings-model", "shop": "club"}

CASES = [
    _lookup("also-bought", lambda m, q: m.also_bought(q.item), _SIMILAR),
    _lookup("also-bought-filtered", lambda m, q: m.also_bought(q.item, max_price=5), _A_STORED_LIST),
    _lookup("also-bought-diverse", lambda m, q: m.also_bought(q.item, diversity=0.5), _A_STORED_LIST),
    _lookup("also-bought-by-text", lambda m, q: m.also_bought(q.item, using="tfidf"), _A_STORED_LIST),
    _lookup("also-bought-across", lambda m, q: m.also_bought(q.item, across="type"), _A_STORED_LIST),
    _lookup(
        "also-bought-margin",
        lambda m, q: m.also_bought(q.item, prefer_margin=1),
        _A_STORED_LIST,
        "shop-model",
    ),
    _lookup("bought-together", lambda m, q: m.bought_together(q.item), _A_STORED_LIST),
    _lookup("complements", lambda m, q: m.complements(q.item), _SIMILAR),
    _lookup("alternatives", lambda m, q: m.alternatives(q.item), _SIMILAR),
    _lookup("alternatives-cheaper", lambda m, q: m.alternatives(q.item, price="cheaper"), _A_STORED_LIST),
    _lookup("alternatives-with-views", lambda m, q: m.alternatives(q.item), _SIMILAR, "views-model"),
    _lookup("best-sellers", lambda m, q: m.best_sellers(), _A_STORED_LIST),
    _lookup("trending", lambda m, q: m.trending(), _A_STORED_LIST),
    _lookup("rules-for", lambda m, q: m.rules_for(q.item), _FILTER),
    _lookup("cart", lambda m, q: m.complete_cart(q.cart), _CART),
    _lookup(
        "cart-by-rules",
        lambda m, q: m.complete_cart(q.cart, using="rules"),
        _A_CART,
    ),
    _lookup("cart-across", lambda m, q: m.complete_cart(q.cart, across="type"), _A_CART),
    _lookup("cart-margin", lambda m, q: m.complete_cart(q.cart, prefer_margin=1), _A_CART, "shop-model"),
    _lookup("cart-with-history", lambda m, q: m.complete_cart(q.cart, customer=q.customer), _A_CART),
    _lookup("for-customer", lambda m, q: m.for_customer(q.customer), _FACTORS),
    _lookup("for-customer-cosine", lambda m, q: m.for_customer(q.customer, using="commonality"), _NEIGHBOURS),
    _lookup(
        "for-customer-hybrid",
        lambda m, q: m.for_customer(q.customer, using="weighted(blend, jlh)"),
        _A_CUSTOMER,
    ),
    _lookup("for-customer-segment", lambda m, q: m.for_customer(q.customer, using="segment"), _A_CUSTOMER),
    _lookup("buy-again", lambda m, q: m.buy_again(q.customer), _A_CUSTOMER),
    _lookup("for-customer-als", lambda m, q: m.for_customer(q.customer, using="als"), _FACTORS, **_RATED),
    _lookup(
        "for-customer-user-user",
        lambda m, q: m.for_customer(q.customer, using="user_cosine"),
        _A_CUSTOMER,
        **_RATED,
    ),
    _lookup("predict-ratings", lambda m, q: m.predict_ratings(q.customer, q.cart), _A_CUSTOMER, **_RATED),
    _table("item-table", "item_table", _ITEM_TABLE),
    _table("item-table-reasons", "item_table", _ALL_STORED_LISTS, reasons=True),
    _table("item-table-bundles", "item_table", _ALL_STORED_LISTS, lookup="bought_together"),
    _table("item-table-across", "item_table", _ALL_STORED_LISTS, across="type"),
    _table("item-table-complements", "item_table", _ITEM_TABLE, lookup="complements", k=5),
    _table("item-table-alternatives", "item_table", _ITEM_TABLE, lookup="alternatives"),
    _table("customer-table", "customer_table", _CUSTOMER_TABLE),
    _table(
        "customer-table-buy-again",
        "customer_table",
        floor("implicit's ALS", _CUSTOMER_TABLE.timed),
        lookup="buy_again",
    ),
]
