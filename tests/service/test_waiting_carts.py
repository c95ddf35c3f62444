"""Carts that are scored together get the replies that each would get alone."""

import asyncio
import random

import msgspec
import pytest

from basket.ranking.merchandising import Merchandising
from basket.service import product_json
from basket.service.lockstep import Lockstep
from basket.service.product_json import ProductJson
from basket.service.served_model import ServedModel


def together(served, carts):
    async def ask():
        lockstep = Lockstep()
        return await asyncio.gather(*(lockstep.run(served.cart_among_others(*cart)) for cart in carts))

    return asyncio.run(ask())


def contents(found):
    runs = [
        (run.codes, run.scores, run.kinds, run.explained(), run.explain(run.codes[1:])) for run in found.runs
    ]
    return runs, found.unknown


@pytest.mark.parametrize(
    ("merchandising", "most_alone"),
    [
        ({}, 110),
        ({"out_of_stock": ["COF-1009"], "blocked_pairs": [["COF-1008", "COF-1010"]]}, 110),
        ({"pins": {"COF-1008": ["BAR-1068"]}}, 120),
        ({"pinned_everywhere": ["BAR-1068"]}, 200),
    ],
)
def test_each_cart_gets_its_own_list(model, monkeypatch, merchandising, most_alone):
    merchandising, draw = msgspec.convert(merchandising, Merchandising), random.Random(0)
    ids = [*model.catalogue["item"], "unknown"]
    carts = [(draw.choices(ids, k=draw.choice([1, 2, 5, 9])), draw.choice([1, 3, 10])) for _ in range(180)]
    carts += [(ids[:60], 5), (ids[:5], 100), (["COF-1008", "COF-1001"], 10), *[([], 3), (["unknown"], 3)] * 8]
    alone, served = model.with_merchandising(merchandising), ServedModel(model.version, merchandising)
    redone = []
    monkeypatch.setattr(
        served, "complete_cart", lambda *cart: redone.append(cart) or alone.complete_cart(*cart)
    )
    expected = [contents(alone.complete_cart(*cart)) for cart in carts]
    assert list(map(contents, together(served, carts))) == expected
    assert len(redone) <= most_alone


def test_products_are_encoded_anew_when_their_room_runs_out(model, monkeypatch):
    monkeypatch.setattr(product_json, "_MOST_BYTES", 0)
    encoded, catalogue = ProductJson(model), model.catalogue
    for first in range(0, 90, 3):
        codes, fields = [first, 0, first + 1], (("name",), ("category", "url"))[first % 2]
        products = msgspec.json.encode([{"id": each} for each in encoded.of(codes, fields)])
        assert msgspec.json.decode(products) == catalogue[codes].select(*fields, id="item").to_dicts()
    assert sum(each is not None for own in encoded._encoded.values() for each in own) < 20
