import re

import pytest

from basket import BasketError
from basket.service.keys import Keys
from basket.settings.serving import ServeSettings

CUSTOMER = "C10001"
CLOSED = [
    ("GET", f"/v1/for-customer?customer={CUSTOMER}", None),
    ("POST", "/v1/for-customer", {"customer": CUSTOMER}),
    ("GET", f"/v1/buy-again?customer={CUSTOMER}", None),
    ("POST", "/v1/buy-again", {"customer": CUSTOMER}),
    ("GET", f"/v1/cart?item=COF-1008&customer={CUSTOMER}", None),
    ("POST", "/v1/cart", {"customer": CUSTOMER}),
    (
        "POST",
        "/v1/batch",
        {"lookups": [{"lookup": "trending"}, {"lookup": "buy-again", "customer": CUSTOMER}]},
    ),
    ("POST", "/v1/batch", {"lookups": [{"lookup": "cart", "customer": CUSTOMER}]}),
    ("GET", "/v1/best-sellers?fields=cost", None),
    ("GET", "/v1/search?fields=name,count", None),
    ("GET", "/v1/rules?item=COF-1008&fields=revenue", None),
    ("GET", "/v1/merchandising", None),
    ("PATCH", "/v1/merchandising", {"block": ["COF-1009"]}),
    ("POST", "/_recommender", {"id": "other", "type": "Item"}),
    ("GET", f"/_recommendations/personal/{CUSTOMER}", None),
    ("DELETE", "/_recommender/personal", None),
]
PUBLIC = ["bought-together?item=COF-1008", "also-bought?item=COF-1008&using=terms", "cart?item=COF-1008"]
PUBLIC += ["cart?item=COF-1008&using=rules", "best-sellers", "trending", "also-bought?item=nope"]
IN_COUNTS = re.compile(r"\d of the \d")


@pytest.mark.parametrize(("method", "url", "body"), CLOSED)
def test_a_closed_route_needs_the_right_key(server, method, url, body):
    server.keyed.post("/_recommender", json={"id": "personal", "type": "User"}).raise_for_status()
    for authorization in ({}, {"Authorization": "Bearer guess"}, {"Authorization": "Bearer"}):
        reply = server.public.request(method, url, json=body, headers=authorization)
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    reply = server.keyed.request(method, url, json=body)
    assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-store")
    assert server.public.request(method, url, json=body).status_code == 401


def test_by_default_all_is_closed_but_the_public_lookups(serve, folder):
    (folder / "state").mkdir()
    (folder / "state" / "recommenders.json").write_text('{"personal": {"id": "personal", "type": "User"}}')
    with serve(folder, key=None) as server:
        assert server.url.startswith("http://127.0.0.1:")
        for method, url, body in CLOSED:
            for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer None"}):
                assert server.public.request(method, url, json=body, headers=headers).status_code == 403
        reply = server.public.get("/v1/trending", headers={"Origin": "http://shop.localhost"})
        assert reply.status_code == 200
        assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("lookup", PUBLIC)
def test_counts_go_to_the_key_alone_whatever_was_asked_before(server, lookup):
    for _ in range(2):
        for client, counted in ((server.keyed, True), (server.public, False)):
            reply = client.get(f"/v1/{lookup}")
            assert bool(IN_COUNTS.search(reply.text)) == counted
    for each in reply.json()["recommendations"]:
        assert each.keys() == {"id", "name", "price", "url", "score", "kind", "fallback", "reason"}
        assert each["score"] == round(each["score"], 3)
        assert each["score"] <= 1 or "terms" not in lookup


def test_public_rules_hold_no_counts(server):
    rules = server.public.get("/v1/rules?item=COF-1008").json()["rules"]
    assert {name for rule in rules for name in rule} == {"antecedent", "consequent", "confidence", "lift"}


def test_a_shop_may_show_more_and_keep_its_keys_in_a_file(serve, folder, tmp_path):
    (tmp_path / "keys").write_text("# rotated in May\nthe-old-key-of-the-shop\r\nthe-new-key-of-the-shop\n")
    flags = [
        "--key-file",
        tmp_path / "keys",
        "--public-counts",
        "--public-field",
        'name,revenue,size (")',
        "--max-age",
        "60",
    ]
    with serve(folder, *flags, key=None) as server:
        reply = server.public.get("/v1/bought-together?item=COF-1008&fields=revenue")
        assert IN_COUNTS.search(reply.text)
        assert reply.json()["recommendations"][0]["revenue"] > 0
        assert reply.json()["total_price"] is None
        quoted = server.public.get("/v1/trending", params={"fields": 'size (")'}).json()["recommendations"]
        assert quoted[0].keys() == {"id", 'size (")', "score", "kind", "fallback", "reason"}
        assert "max-age=60" in reply.headers["cache-control"]
        assert "price" not in server.public.get("/v1/trending").text
        assert server.public.get("/v1/trending?max_price=20").status_code == 401
        for age in ("old", "new"):
            headers = {"Authorization": f"bearer the-{age}-key-of-the-shop"}
            assert server.public.get(f"/v1/buy-again?customer={CUSTOMER}", headers=headers).is_success
            assert server.public.get(f"/v1/buy-again?customer={CUSTOMER}&k=0", headers=headers).is_error
            assert server.public.get(f"/_recommendations/none/{CUSTOMER}", headers=headers).is_error
        metrics = server.public.get("/metrics").text
    assert not re.search(f"{CUSTOMER}|key-of-the-shop", server.log.read_text() + metrics)


def test_only_named_origins_pass_cors_even_from_the_cache(server):
    for origin, allowed in [("http://shop.localhost", True), ("http://other.localhost", False)] * 2:
        reply = server.public.get("/v1/trending", headers={"Origin": origin})
        assert reply.headers.get("access-control-allow-origin") == (origin if allowed else None)
    asking = {"Origin": "http://shop.localhost", "Access-Control-Request-Method": "POST"}
    for header, status in (("content-type", 204), ("authorization", 400)):
        preflight = server.public.options(
            "/v1/cart", headers=asking | {"Access-Control-Request-Headers": header}
        )
        assert preflight.status_code == status


def test_a_staging_sites_password_is_not_taken_for_a_key(server):
    assert server.public.get("/v1/trending", auth=("staging", "password")).status_code == 200


def test_bad_settings_are_refused(tmp_path):
    with pytest.raises(BasketError, match="no origin"):
        ServeSettings(allow_origin=("shop.example",))
    (tmp_path / "empty").write_text("\n")
    with pytest.raises(BasketError, match="holds no key"):
        Keys.find(str(tmp_path / "empty"))
    (tmp_path / "accented").write_text("der-geheime-schlüssel\n", "utf-8")
    with pytest.raises(BasketError, match="keep to plain ASCII"):
        Keys.find(str(tmp_path / "accented"))
