import pytest

CUSTOMER = "C10001"
LISTS = ["bought-together?item=COF-1008", "also-bought?item=COF-1008&k=100", "cart?item=COF-1008&k=100"]
LISTS += ["rules?item=COF-1008&k=100", "alternatives?item=COF-1008&k=100"]
WITHOUT_AN_ITEM = ["also-bought?item=nope&k=100", "best-sellers?k=100", "trending?k=100", "search?q=filters"]


def change(server, **body):
    return server.keyed.patch("/v1/merchandising", json=body).raise_for_status().json()


def offering(server, lookups, item="COF-1009"):
    """For each public route and worker, whether it offers the item. Asking fills the reply caches."""
    replies = [reply.json() for lookup in lookups for reply in server.from_every_worker(f"/v1/{lookup}")]
    offers = [
        [rule["consequent"] for rule in reply["rules"]] if "rules" in reply else reply for reply in replies
    ]
    return {f"'{item}'" in str(each) for each in offers}


@pytest.mark.parametrize(
    ("hide", "show"),
    [
        ({"stock": {"COF-1009": 0}}, {"stock": {"COF-1009": 3}}),
        ({"block": ["ean-COF-1009"]}, {"unblock": ["ean-COF-1009"]}),
    ],
)
def test_a_hidden_item_is_gone_at_once_from_every_route_and_worker(server, hide, show):
    assert offering(server, LISTS + WITHOUT_AN_ITEM) == {True}
    change(server, **hide)
    assert offering(server, LISTS + WITHOUT_AN_ITEM) == {False}
    for route in ("/v1/for-customer", "/v1/buy-again"):
        assert "COF-1009" not in server.ids(route, customer=CUSTOMER, k=100)
    change(server, **show)
    assert offering(server, LISTS + WITHOUT_AN_ITEM) == {True}


def test_a_blocked_pair_holds_both_ways_and_nowhere_else(server):
    change(server, block_pairs=[["COF-1009", "COF-1008"]])
    assert offering(server, LISTS) == {False}
    assert "COF-1008" not in server.ids("/v1/also-bought", item="COF-1009", k=100)
    assert "COF-1009" in server.ids("/v1/also-bought", item="COF-1010")


def test_pins_lead_unless_they_are_sold_out(server):
    change(server, pins={"COF-1008": ["BAR-1061"]}, pinned_everywhere=["BAT-1081"])
    assert server.ids("/v1/also-bought", item="COF-1008")[:2] == ["BAR-1061", "BAT-1081"]
    assert server.ids("/v1/bought-together", item="COF-1008")[0] == "BAR-1061"
    assert server.ids("/v1/also-bought", item="nope")[0] == "BAT-1081"
    change(server, stock={"BAR-1061": False})
    assert server.ids("/v1/also-bought", item="COF-1008")[0] == "BAT-1081"


def test_current_prices_reach_totals_and_filters(server):
    change(server, prices={"COF-1008": 1, "COF-1009": 0.1, "COF-1010": 0.2})
    assert server.public.get("/v1/bought-together?item=COF-1008").json()["total_price"] == 1.3
    assert server.ids("/v1/best-sellers", max_price=0.15) == ["COF-1009"]


def test_a_change_is_whole_or_nothing_and_names_unknown_ids(server):
    refused = server.keyed.patch(
        "/v1/merchandising", json={"block": ["COF-1009"], "prices": {"COF-1008": -1}}
    )
    assert refused.status_code == 400
    assert refused.json()["parameter"].startswith("prices")
    assert change(server, block=["new", 7])["unknown"] == ["new", 7]
    assert sorted(server.keyed.get("/v1/merchandising").json()["blocked"]) == ["7", "new"]


def test_a_change_from_the_command_line_holds_at_once(server, cli):
    assert offering(server, LISTS[:2]) == {True}
    assert cli("merchandise", "block", server.folder, "COF-1009").returncode == 0
    assert offering(server, LISTS[:2]) == {False}


def test_a_damaged_state_file_unblocks_nothing(server):
    change(server, block=["COF-1009"])
    assert offering(server, LISTS[:2]) == {False}
    (server.folder / "state" / "merchandising.json").write_text("{oops")
    assert offering(server, LISTS[:2]) == {False}
    assert server.keyed.patch("/v1/merchandising", json={}).status_code == 503


def test_the_last_change_wins_under_any_id_and_numbers_may_be_text(server):
    change(server, stock={"ean-COF-1009": "0", "ean-COF-1010": "false"}, prices={"ean-COF-1009": "2.50"})
    reply = change(server, stock={"COF-1009": "5"}, pins={"ean-COF-1008": ["ean-COF-1009", "COF-1010"]})
    assert (reply["totals"]["pins"], reply["hidden_pins"]) == (2, ["COF-1010"])
    state = server.keyed.get("/v1/merchandising").json()
    assert (state["out_of_stock"], state["prices"]) == (["COF-1010"], {"COF-1009": 2.5})
    assert state["pins"] == {"COF-1008": ["COF-1009", "COF-1010"]}


@pytest.mark.parametrize(
    ("field", "value"), [("stock", "many"), ("stock", "nan"), ("stock", None), ("prices", [1]), ("pins", "A")]
)
def test_a_wrong_value_names_its_product(server, field, value):
    refused = server.keyed.patch("/v1/merchandising", json={field: {"COF-1009": value}})
    assert (refused.status_code, refused.json()["parameter"]) == (400, f"{field}.COF-1009")


def test_a_sold_out_products_bundle_says_so_and_has_no_total(server):
    def bundle():
        reply = server.public.get("/v1/bought-together?item=COF-1008").json()
        return reply["item"].get("available"), reply["total_price"] is None, len(reply["recommendations"])

    change(server, block=["COF-1008"])
    assert bundle() == (None, False, 2)
    change(server, stock={"COF-1008": 0})
    assert bundle() == (False, True, 2)
