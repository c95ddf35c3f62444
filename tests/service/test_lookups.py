import pytest

import basket

CART = ["COF-1008", "PAN-1041"]
CUSTOMER = "C10001"
AWKWARD = ["rolls/buns", "green tea 50%+", "抹茶//чай/"]

SAME_AS_PYTHON = [
    ("bought-together", {"item": "COF-1008"}, lambda m: m.bought_together("COF-1008")),
    (
        "also-bought",
        {"item": "COF-1008", "k": 4, "using": "jlh"},
        lambda m: m.also_bought("COF-1008", 4, "jlh"),
    ),
    ("cart", {"item": CART}, lambda m: m.complete_cart(CART)),
    ("cart", {"item": CART, "customer": CUSTOMER}, lambda m: m.complete_cart(CART, customer=CUSTOMER)),
    ("cart", {"viewed": CART, "using": "rules"}, lambda m: m.complete_cart([], viewed=CART, using="rules")),
    ("for-customer", {"customer": CUSTOMER}, lambda m: m.for_customer(CUSTOMER)),
    ("buy-again", {"customer": CUSTOMER, "ignore": CART}, lambda m: m.buy_again(CUSTOMER, ignore=CART)),
    ("best-sellers", {"category": ["Tea", "Bar"]}, lambda m: m.best_sellers(category=["Tea", "Bar"])),
    ("trending", {"min_price": 9, "max_price": 20}, lambda m: m.trending(min_price=9, max_price=20)),
    (
        "alternatives",
        {"item": ["COF-1004"], "backfill": False},
        lambda m: m.alternatives(["COF-1004"], backfill=False),
    ),
]


@pytest.mark.parametrize(("route", "parameters", "lookup"), SAME_AS_PYTHON)
def test_a_route_and_a_batch_answer_as_the_model_does(server, model, route, parameters, lookup):
    reply = server.keyed.get(f"/v1/{route}", params=parameters).json()
    expected = [(r.item, r.name, r.price, r.score, r.reason) for r in lookup(model)]
    assert expected
    assert [
        (r["id"], r["name"], r["price"], r["score"], r["reason"]) for r in reply["recommendations"]
    ] == expected
    assert reply["model"] == model.version.id
    batch = server.keyed.post("/v1/batch", json={"lookups": [{"lookup": route, **parameters}]})
    assert batch.json()["results"] == [reply]


def test_a_cart_may_be_posted_with_weights(server, model):
    reply = server.public.post("/v1/cart", json={"items": CART, "viewed": {"BAR-1068": 3}}).json()
    expected = model.complete_cart(CART, viewed={"BAR-1068": 3})
    assert [each["id"] for each in reply["recommendations"]] == [each.item for each in expected]


@pytest.mark.parametrize("item", AWKWARD)
def test_ids_may_hold_slashes_spaces_and_any_letters(server, item):
    assert {item, *server.ids("/v1/bought-together", item=item)} == set(AWKWARD)
    assert server.public.post("/v1/cart", json={"item": [item]}).json()["unknown"] == []


def test_a_bundle_has_its_total_price(server):
    reply = server.public.get("/v1/bought-together", params={"item": "ean-COF-1008"}).json()
    assert reply["item"]["id"] == "COF-1008"
    prices = [each["price"] for each in (reply["item"], *reply["recommendations"])]
    assert len(prices) == 3
    assert reply["total_price"] == pytest.approx(sum(prices))


@pytest.mark.parametrize("known_as", ["COF-1001", "ean-COF-1001", "beans"])
def test_any_id_of_a_product_works_and_its_variants_are_left_out(server, known_as):
    found = server.ids("/v1/also-bought", item=known_as, k=100)
    assert found == server.ids("/v1/also-bought", item="COF-1001", k=100)
    assert not {"COF-1001", "COF-1003"} & set(found)


@pytest.mark.parametrize("item", ["no such thing", ""])
def test_an_unknown_item_gets_the_marked_fallback(server, item):
    reply = server.public.get("/v1/also-bought", params={"item": item}).json()
    assert (reply["fallback"], reply["unknown"]) == (True, [item])
    assert [each["fallback"] for each in reply["recommendations"]] == [True] * 10
    bundle = server.public.get("/v1/bought-together", params={"item": item}).json()
    assert (bundle["recommendations"], bundle["total_price"]) == ([], None)


def test_an_unknown_item_in_a_cart_is_passed_over_and_named(server):
    reply = server.public.get("/v1/cart", params={"item": [*CART, "nope"]}).json()
    assert (reply["fallback"], reply["unknown"]) == (False, ["nope"])


def test_fields_are_chosen(server):
    for fields in ("category,image", ["category", "image"]):
        first = server.public.get("/v1/best-sellers", params={"fields": fields}).json()["recommendations"][0]
        assert first.keys() == {"id", "score", "kind", "fallback", "reason", "category", "image"}
        assert (first["category"], first["image"]) == ("Coffee", None)


def test_search_finds_words_in_any_order_case_and_accent(server):
    def found(text):
        return [each["id"] for each in server.public.get("/v1/search", params={"q": text}).json()["items"]]

    assert found("FILTERS pap") == found("ean-COF-1009") == ["COF-1009"]
    assert found("cafe") == ["COF-1007"]
    assert found("抹茶") == ["抹茶//чай/"]
    assert found("(.*") == []
    assert found("ice")[0] == "BAR-1064"  # Ice Tray, before the better-selling Sushi Rice


def test_an_items_rules(server, model):
    rules = server.keyed.get("/v1/rules", params={"item": "COF-1008", "k": 3}).json()["rules"]
    expected = model.rules_for("COF-1008", 3)
    assert [rule["count"] for rule in rules] == expected["count"].to_list() != []
    assert [[each["id"] for each in rule["consequent"]] for rule in rules] == expected["consequent"].to_list()


@pytest.mark.parametrize(
    ("url", "body", "status", "parameter"),
    [
        ("/v1/also-bought", None, 400, "item"),
        ("/v1/also-bought?item=a&item=b", None, 400, "item"),
        ("/v1/also-bought?item=a&k=0", None, 400, "k"),
        ("/v1/also-bought?item=a&k=101", None, 400, "k"),
        ("/v1/also-bought?item=a&k=ten", None, 400, "k"),
        ("/v1/also-bought?item=a&using=magic", None, 400, "using"),
        ("/v1/also-bought?item=a&catgory=Tea", None, 400, "catgory"),
        ("/v1/also-bought?item=a&category=Shoes", None, 400, "category"),
        ("/v1/rules?item=a&category=Shoes", None, 400, "category"),
        ("/v1/best-sellers?min_price=nan", None, 400, "min_price"),
        ("/v1/best-sellers?min_price=5&max_price=1", None, 400, "max_price"),
        ("/v1/best-sellers?fields=colour", None, 400, "fields"),
        ("/v1/cart?" + "item=a&" * 501, None, 400, "item"),
        ("/v1/cart", b'{"items": [null]}', 400, "items[0]"),
        ("/v1/cart", b'{"cart": []}', 400, "cart"),
        ("/v1/cart", b"{oops", 400, "body"),
        ("/v1/cart", b'{"items": ["\xff"]}', 400, "body"),
        ("/v1/cart", b" " * (2**20 + 1), 413, "body"),
        ("/v1/batch", b'{"lookups": [{"k": ' + b"[" * 100_000, 400, "body"),
        (
            "/v1/batch",
            b'{"lookups": [{"lookup": "trending"}, {"lookup": "cart", "using": "x"}]}',
            400,
            "lookups[1].using",
        ),
        (
            "/v1/batch",
            b'{"lookups": [' + b",".join([b'{"lookup": "trending"}'] * 101) + b"]}",
            400,
            "lookups",
        ),
        ("/v1/nothing", None, 404, None),
        ("/_recommendations/a%2Fb", None, 404, "recommender"),
        ("/v1/also-bought", b"{}", 405, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_gets_a_problem_document(server, url, body, status, parameter):
    reply = server.keyed.request("GET" if body is None else "POST", url, content=body)
    assert reply.headers["content-type"] == "application/problem+json"
    problem = reply.json()
    assert (reply.status_code, problem["status"], problem.get("parameter")) == (status, status, parameter)
    assert problem["detail"]


def test_integer_ids_stay_integers_and_a_bare_model_serves(serve, tmp_path):
    basket.build([[1, 2, 3]] * 20 + [[4, 5]] * 20 + [[6]] * 20, tmp_path / "model")
    with serve(tmp_path / "model") as server:
        assert server.ids("/v1/also-bought", item="1", k=2) == [2, 3]
        for item in (4, "4"):
            assert (
                server.public.post("/v1/cart", json={"items": [item]}).json()["recommendations"][0]["id"] == 5
            )
        assert server.public.get("/v1/search?q=5").json()["items"][0]["id"] == 5
        assert server.public.get("/v1/bought-together?item=1").json()["total_price"] is None
        assert "have no types" in server.public.get("/v1/alternatives?item=1").json()["advice"]
        assert server.public.get("/v1/trending?max_price=3").json()["parameter"] == "max_price"


def test_a_post_takes_the_cart_from_the_url_or_the_body_but_not_both(server):
    asked = {"item": CART}
    reply = server.public.post("/v1/cart", params=asked)
    assert reply.json() == server.public.get("/v1/cart", params=asked).json()
    assert server.public.post("/v1/cart", params={"k": 1}, json=asked).status_code == 400
    assert server.public.post("/v1/cart", params=asked | {"customer": CUSTOMER}).status_code == 401


def test_known_ids_may_be_listed_with_commas(server):
    cart, unwanted = ["COF-1008", "TEA-1011"], ["COF-1009", "COF-1010"]
    listed = server.ids("/v1/cart", item=",".join(cart), exclude=", ".join(unwanted))
    assert listed == server.ids("/v1/cart", item=cart, exclude=unwanted) != server.ids("/v1/cart", item=cart)
    assert server.public.get("/v1/cart?item=COF-1008,nope").json()["unknown"] == ["COF-1008,nope"]
    assert "one item" in server.public.get("/v1/bought-together?item=COF-1008,TEA-1011").json()["advice"]


@pytest.mark.parametrize("route", ["cart?item=COF-1008&", "for-customer?", "buy-again?"])
def test_an_unknown_customer_shows(server, route):
    assert server.keyed.get(f"/v1/{route}customer=nobody").json()["unknown_customer"] is True
    assert "unknown_customer" not in server.keyed.get(f"/v1/{route}customer=C10001").json()


def test_a_wrong_route_or_method_names_the_right_one(server):
    assert "did you mean /v1/also-bought?" in server.public.get("/v1/also_bought").json()["detail"]
    assert "/docs" in server.public.get("/v1/xyzzy").json()["detail"]
    assert "GET or HEAD or PATCH" in server.keyed.post("/v1/merchandising").json()["detail"]
