"""What every recommender promises. A new one joins `LOOKUPS`."""

import math
import pickle
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basket
from basket.errors import SettingError
from basket.methods.content.serve import ContentBased
from basket.methods.knn.serve import ItemKnn, UserKnn
from basket.model.store import publish
from basket.ranking.merchandising import Merchandising
from tests.orders import rated_shop_model, shop, shop_model

HYBRIDS = ("weighted", "switching", "mixed", "cascade")
CART = ["a3/0", "a3/2", "a1/0"]
METHODS = ("blend", "commonality", "jlh", "terms", "llr", "rules", *ContentBased.using)
LOOKUPS = {
    **{f"also_bought {m}": ("also_bought", {"item": "a3/0", "using": m}) for m in METHODS},
    **{f"complete_cart {m}": ("complete_cart", {"items": CART, "using": m}) for m in METHODS},
    **{f"for_customer {m}": ("for_customer", {"customer": "c7", "using": m}) for m in METHODS},
    **{
        kind: ("complete_cart", {"items": CART, "customer": "c7", "using": f"{kind}(jlh, blend)"})
        for kind in HYBRIDS
    },
    "community": ("for_customer", {"customer": "c7", "community": [f"c{n}" for n in range(0, 130, 8)]}),
    "unsold item": ("also_bought", {"item": "unsold"}),
    "known cart": ("complete_cart", {"items": CART, "customer": "c7", "viewed": ["a5/0"]}),
    "empty known cart": ("complete_cart", {"items": [], "customer": "c7"}),
    "intersected cart": ("complete_cart", {"items": CART[:2], "merge": "intersect"}),
    "new customer": ("for_customer", {"customer": "nobody", "bought": ["a5/0"]}),
    "guest": ("for_customer", {"customer": None}),
    "unknown item": ("also_bought", {"item": "nothing"}),
    "buy_again": ("buy_again", {"customer": "c7"}),
    "alternatives": ("alternatives", {"viewed": ["a4/0"]}),
    "best_sellers": ("best_sellers", {}),
    "trending": ("trending", {}),
}
# These are asked of a model of the same shop's ratings.
RATED_METHODS = ("blend", "als", "segment", "jlh_without_disliked", *UserKnn.using, *ItemKnn.using)
RATED_LOOKUPS = {
    **{f"rated {m}": ("for_customer", {"customer": "c7", "using": m}) for m in RATED_METHODS},
    "rated cart": ("complete_cart", {"items": CART, "using": "als"}),
    "rated newcomer": ("for_customer", {"customer": "nobody", "segment": "club=3"}),
}


@pytest.fixture(scope="module", params=LOOKUPS | RATED_LOOKUPS)
def ask(request):
    name, arguments = (LOOKUPS | RATED_LOOKUPS)[request.param]

    def ask(k=10, model=None, **filters):
        return getattr(model or ask.model, name)(k=k, **arguments, **filters)

    ask.is_rated = request.param in RATED_LOOKUPS
    ask.model = rated_shop_model() if ask.is_rated else shop_model()
    ask.sources = [arguments.get("item"), *arguments.get("items", ()), *arguments.get("viewed", ())]
    ask.leaves_out_owned = name == "for_customer" and arguments["customer"] == "c7"
    return ask


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    @cache
    def stored(model):
        folder = tmp_path_factory.mktemp("model")
        publish(folder, model.version.tables, model.version.info)
        return basket.load(folder)

    return stored


def ids(answer):
    return [each.item for each in answer]


def test_every_method_of_the_model_is_covered():
    assert all(set(methods) == set(METHODS) for methods in shop_model().methods.values())
    listed = {name for name in rated_shop_model().methods["for_customer"] if "_without_" not in name}
    assert listed <= {*METHODS, *RATED_METHODS}


def test_a_list_is_full_ranked_and_without_repeats(ask):
    answer = ask(30)
    assert len(set(ids(answer))) == 30
    assert not set(ask.sources) & set(ids(answer))
    scores = [each.score for each in answer]
    assert scores == sorted(scores, reverse=True)
    assert all(math.isfinite(each.score) and (each.score == 0) >= each.fallback for each in answer)
    assert [each.fallback for each in answer] == sorted(each.fallback for each in answer)


def test_a_shorter_list_is_a_prefix(ask):
    longest = ask(10**20)
    for k in (1, 2, 5, 11, 40, 80):
        assert ask(k) == longest[:k]


def test_results_carry_name_price_and_reasons(ask):
    catalogue = ask.model.catalogue
    for each in ask(40):
        assert (each.item, each.name, each.price) == catalogue.select("item", "name", "price").row(each.code)
        if each.kind in ("content", "taste", "fallback") and " of the " not in each.reason:
            assert each.public_reason == each.reason and (each.because or "described as" in each.reason)
            continue
        count, total = (
            int(n.replace(",", "")) for n in re.search(r"([\d,]+) of the ([\d,]+) ", each.reason).groups()
        )
        assert 0 < count <= total
        assert "% of the" in each.public_reason
        assert not re.search(r"\d of the|of the \d", each.public_reason)


@settings(max_examples=15)
@given(
    categories=st.lists(st.sampled_from(["a1", "A3", "a6", "front"]), max_size=2),
    lowest=st.none() | st.integers(1, 5),
    highest=st.none() | st.integers(5, 12),
    skipped=st.integers(0, 4),
)
def test_filters_come_before_the_cut(ask, categories, lowest, highest, skipped):
    everything = ask(200)
    rows = ask.model.catalogue.select("category", "category_2").rows()
    expected = [
        each.item
        for each in everything[skipped:]
        if not categories or {name.lower() for name in categories} & set(rows[each.code])
        if (lowest, highest) == (None, None)
        or (each.price and (lowest or 0) <= each.price <= (highest or 99))
    ]
    answer = ask(
        5, category=categories, min_price=lowest, max_price=highest, exclude=ids(everything[:skipped])
    )
    assert ids(answer) == expected[:5]


def test_a_diverse_list_is_another_order_of_the_same_items(ask):
    longest = ask(200, diversity=0.7)
    assert sorted(ids(longest)) == sorted(ids(ask(200)))
    assert {each.item: each.reason for each in longest} == {each.item: each.reason for each in ask(200)}
    assert ask(7, diversity=0.7) == longest[:7]


def test_the_fallback_can_be_switched_off(ask):
    assert ask(60, backfill=False) == [each for each in ask(60) if not each.fallback]


def test_stopped_products_are_left_out_unless_asked_for(ask):
    assert "old" not in ids(ask(200)) or ask.is_rated  # ratings do not tell what has stopped
    assert "old" in ids(ask(200, include_inactive=True)) or ask.leaves_out_owned


def test_one_customers_purchase_is_never_a_suggestion(ask):
    assert all(
        each.kind in ("fallback", "best_seller", "content") for each in ask(200) if each.item == "secret"
    )


def test_merchandising_holds_in_every_part_of_a_list(ask):
    before = ids(ask(200))
    gone, banned, pinned = before[0], before[-1], before[20]
    merchandising = Merchandising(
        out_of_stock=frozenset({gone}),
        blocked=frozenset({f"sku-{banned}"}),
        pinned_everywhere=(gone, pinned),
        prices={pinned: 99.5},
    )
    model = ask.model.with_merchandising(merchandising)
    answer = ask(200, model)
    assert ids(answer) == [pinned] + [item for item in before if item not in (gone, banned, pinned)]
    assert (answer[0].kind, answer[0].price) == ("pinned", 99.5)
    assert ids(ask(1, model)) == ids(ask(5, model, min_price=99)) == [pinned]
    assert pinned not in ids(ask(200, model, max_price=99))


def test_a_stored_model_answers_the_same(ask, loaded):
    assert ask(30, loaded(ask.model)) == ask(30) == pickle.loads(pickle.dumps(ask(30)))


@pytest.mark.parametrize(
    "mistake",
    [
        {"k": 0},
        {"k": "3"},
        {"colour": "red"},
        {"min_price": "low"},
        {"category": "a9"},
        {"min_price": 2, "max_price": 1},
    ],
)
def test_mistakes_are_setting_errors(ask, mistake):
    with pytest.raises(SettingError):
        ask(**mistake)


def test_reasons_are_true_and_rest_on_three_customers(ask):
    orders = [set(items) for items in shop().to_lists()]
    owners = [customer or row for row, customer in enumerate(shop().orders["customer"])]
    histories = {}
    for owner, items in zip(owners, orders, strict=True):
        histories.setdefault(owner, set()).update(items)
    units = {
        "orders with": list(zip(owners, orders, strict=True)),
        "customers who bought": list(histories.items()),
        "visits that viewed": [(row, set(items)) for row, items in enumerate(shop().views.to_lists())],
    }
    # The reasons of the other kinds are checked beside their direct computations.
    for each in ask(25):
        if ask.is_rated or each.kind in ("content", "segment"):
            continue
        if each.kind == "history":
            own = [items for owner, items in units["orders with"] if owner == "c7"]
            assert f"in {sum(each.item in items for items in own)} of the {len(own)} orders" in each.reason
        elif each.kind in ("similar", "rule"):
            unit = next(name for name in units if name in each.reason)
            sources = set(re.findall(r"Product (\S+)", each.reason))
            holders = [(owner, items) for owner, items in units[unit] if sources <= items]
            buyers = [owner for owner, items in holders if each.item in items]
            assert f" {len(buyers):,} of the {len(holders):,} {unit} " in each.reason
            assert len(set(buyers)) >= 3
            assert each.because in sources
        elif each.reason.startswith("described like"):  # where the item's own type has run out
            assert each.reason == f"described like Product {each.because}"
        else:
            days = int(re.search(r"last (\d+) days", each.reason)[1])
            recent = [items for row, items in enumerate(orders) if (2399 - row) * 300 / 2399 < days]
            assert (
                f"in {sum(each.item in items for items in recent)} of the {len(recent)} orders" in each.reason
            )
