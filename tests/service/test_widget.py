"""The widget on a shop's page, in Chromium, and its essentials in Firefox."""

import json
import re
import socket
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

from basket.experiments import lifecycle
from basket.experiments.state import Experiment, now
from tests.examples.pages import text_of
from tests.service.conftest import MARKUP, eventually
from tests.variants import merged_shop

SCRIPT = re.search(r"<script src=.*</script>", text_of("docs/widget.md"))[0]
CART = """
    <basket-widget id="cart" lookup="cart" items='["COF-1008"]' k="4" add-label="Add"></basket-widget>
    <script>
      window.added = [];
      cart.addEventListener("basket-add", ({ detail }) => {
        added.push(...detail.items);
        cart.items = [...cart.items, ...detail.items];
      });
    </script>
"""


@pytest.fixture
def publish(shop_site):
    """Puts a page with the manual's script tag on the shop's own origin, and gives its address."""

    def publish(service, body, name="index.html", html=""):
        script = SCRIPT.replace("https://recs.shop.example", service)
        head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width">{script}'
        (shop_site.folder / name).write_text(f'<!doctype html><html lang="en" {html}>{head}{body}', "utf-8")
        return f"{shop_site.origin}/{name}?{hash(head + body + html)}"

    return publish


@pytest.fixture
def shop_page(page, server, publish):
    def open_with(body, **options):
        page.goto(publish(server.url, body, **options))
        return page

    return open_with


@pytest.fixture
def hanging_page(publish):
    """The service takes the connection for widget.js, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield publish(
            f"http://127.0.0.1:{silent.getsockname()[1]}",
            """<basket-widget item="A"></basket-widget><button id="buy">Buy</button><script>
            addEventListener("DOMContentLoaded", () => (buy.onclick = () => (buy.textContent = "Bought")));
            </script>""",
            "hanging.html",
        )


def test_the_widget_shows_bundles_and_lists_on_a_shops_page(shop_page, server):
    page = shop_page("""
        <body style="font-family: sans-serif; max-width: 60rem; margin: auto"><h1>A product page</h1>
        <basket-widget id="bundle" lookup="bought-together" item="rolls/buns" currency="GBP"
                       link="/shop/{id}"></basket-widget>
        <basket-widget id="also" item="COF-1004" k="5" reasons></basket-widget>
        <basket-widget id="cart" lookup="cart" items='["BAR-1068"]' k="5"></basket-widget>
        <basket-widget id="unknown" item="nope" k="3"></basket-widget>
    """)
    total = server.public.get("/v1/bought-together?item=rolls/buns").json()["total_price"]
    expect(page.locator("#bundle [part=total]")).to_have_text(f"Total price: £{total:.2f}")
    expect(page.locator("#bundle a").first).to_have_attribute("href", re.compile(r":\d+/shop/rolls%2Fbuns$"))
    expect(page.locator("#also [part=reason]")).to_have_count(5)
    expect(page.locator("#also span[part=name]")).to_have_text(
        [MARKUP]
    )  # and its javascript: address is no link
    expect(page.locator("#unknown h2")).to_have_text("Best sellers")
    expect(page.locator("#cart")).to_contain_text("Jigger")
    page.locator("#cart").evaluate("""widget => widget.setAttribute("items", '["BAT-1088"]')""")
    expect(page.locator("#cart")).to_contain_text("Razor Blades")


def test_the_widget_stays_empty_when_it_is_refused(shop_page, page):
    with page.expect_console_message(lambda message: "`k` is wrong" in message.text):
        shop_page('<basket-widget item="COF-1008" k="0"></basket-widget>')
    expect(page.locator("basket-widget *")).to_have_count(0)


def test_the_widget_takes_properties_and_sends_what_to_add(shop_page, server):
    server.keyed.patch("/v1/merchandising", json={"stock": {"COF-1008": 0}})
    page = shop_page("""
        <basket-widget id="cart" lookup="cart" k="5" where="url=*" add-label="Add"></basket-widget>
        <basket-widget id="gone" lookup="bought-together" item="COF-1008" add-label="Add all"></basket-widget>
        <basket-widget id="plain" lookup="bought-together" item="rolls/buns" currency="£"></basket-widget>
        <script>
          cart.items = ["BAR-1068"];
          addEventListener("basket-add", (event) => (window.added = event.detail.items));
        </script>
    """)
    page.locator("#cart li", has_text="Jigger").get_by_role("button").click()
    assert page.evaluate("added")[0] in server.ids("/v1/cart", item="BAR-1068", k=5)
    page.evaluate("cart.items = 'BAT-1088,COF-1004'")
    expect(page.locator("#cart")).to_contain_text("Razor Blades")
    expect(page.locator("#gone [part=label]")).to_have_text("This item is unavailable")
    page.get_by_role("button", name="Add all").click()
    assert sorted(page.evaluate("added")) == ["COF-1009", "COF-1010"]
    expect(page.locator("#plain [part=label]")).to_have_text("This item")
    expect(page.locator("#plain [part=total]")).to_be_visible()


def test_the_widget_names_the_attribute_at_fault(shop_page):
    page = shop_page("<body>")
    for name, value in (("lookup", "also_bought"), ("category", "x"), ("min-price", "x"), ("items", "[A]")):
        with page.expect_console_message(lambda message: "basket-widget" in message.text) as said:
            widget = f'<basket-widget item="COF-1008" {name}="{value}"></basket-widget>'
            page.evaluate("html => { document.body.innerHTML = html }", widget)
        assert f"attribute {name}." in said.value.text
        assert "allow-origin" not in said.value.text


def test_a_bundle_keeps_the_asked_variant_and_shows_others_in_stock(serve, shop_site, page, tmp_path):
    merged_shop(tmp_path / "model")
    with serve(tmp_path / "model", "--workers", "1", "--allow-origin", shop_site.origin) as server:
        assert (
            server.public.get("/v1/also-bought?item=TEE-XL").json()["recommendations"][0]["url"] == "/CAP-RED"
        )
        server.keyed.patch("/v1/merchandising", json={"stock": {"CAP-RED": 0, "TEE-M": 0}}).raise_for_status()
        reply = server.public.get("/v1/bought-together?item=TEE-XL").json()
        assert reply["item"] == {"id": "TEE-XL", "name": "Tee - XL", "price": 16, "url": "/TEE-XL"}
        (cap,) = reply["recommendations"]
        assert [cap[name] for name in ("id", "variant", "price", "url")] == [
            "CAP",
            "CAP-BLUE",
            7,
            "/CAP-BLUE",
        ]
        assert reply["total_price"] == 23
        gone = server.public.get("/v1/bought-together?item=TEE-M").json()
        assert (gone["item"]["available"], gone["total_price"]) == (False, None)

        (shop_site.folder / "variants.html").write_text(
            f'<script src="{server.url}/widget.js"></script>'
            '<script>addEventListener("basket-add", (event) => (window.added = event.detail.items))</script>'
            '<basket-widget lookup="bought-together" item="TEE-XL" link="/p/{id}" add-label="Add">'
            "</basket-widget>"
        )
        page.goto(f"{shop_site.origin}/variants.html")
        expect(page.get_by_role("link")).to_have_text(["Tee - XL", "Cap - Blue"])
        expect(page.get_by_role("link").last).to_have_attribute("href", f"{shop_site.origin}/p/CAP-BLUE")
        page.get_by_role("button").click()
        assert page.evaluate("window.added") == ["TEE-XL", "CAP-BLUE"]


def test_lookalikes_are_not_headed_as_what_customers_bought(shop_page):
    page = shop_page('<basket-widget item="COF-1008" k="2" using="tfidf"></basket-widget>')
    expect(page.get_by_role("heading")).to_have_text("You may also like")


def test_a_hanging_script_leaves_the_shop_working(page, hanging_page):
    page.goto(hanging_page, wait_until="domcontentloaded")
    page.get_by_role("button").click()
    expect(page.get_by_role("button")).to_have_text("Bought")
    page.evaluate("window.stop()")


def test_a_hanging_lookup_disarms_the_old_list_and_then_removes_it(shop_page):
    page = shop_page(CART)
    expect(page.get_by_role("button")).to_have_count(4)
    page.route("**/v1/cart*", lambda route: None)
    with page.expect_console_message(lambda message: "No answer" in message.text):
        page.evaluate(
            "async () => { cart.items = ['BAR-1068']; cart.shadowRoot.querySelector('button').click() }"
        )
    expect(page.locator("basket-widget *")).to_have_count(0)
    assert page.evaluate("added") == []


def test_a_double_click_adds_one_product_and_focus_stays(shop_page):
    page = shop_page(CART)
    button, name = page.get_by_role("button").first, page.locator("[part=name]").first
    first = name.inner_text()
    expect(button).to_have_accessible_name(f"Add: {first}")
    button.click()
    expect(name).not_to_have_text(first)
    expect(button).to_be_focused()
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert len(page.evaluate("added")) == 1


def test_a_bundle_fits_a_phone_adds_up_and_follows_its_attributes(page, shop_page, server):
    prices = dict.fromkeys(["COF-1008", "COF-1009", "COF-1010"], 100.4)
    server.keyed.patch("/v1/merchandising", json={"prices": prices}).raise_for_status()

    def with_pictures(route):
        reply = route.fetch().json()
        for product in reply["recommendations"]:
            product["image"] = "/gone.png"
        reply["recommendations"][0]["name"] = "מסנן נייר 100 (4)"
        route.fulfill(json=reply, headers={"access-control-allow-origin": "*"})

    page.route("**/v1/*", with_pictures)
    page.set_viewport_size({"width": 360, "height": 640})
    shop_page("""<body style="font-family: sans-serif">
        <basket-widget id="set" lookup="bought-together" item="COF-1008" add-label="Add all"></basket-widget>
        <basket-widget id="row" item="COF-1008" add-label="Add"></basket-widget>""")
    expect(page.locator("#set [part=total]")).to_have_text("Total price: 301.20")
    expect(page.locator("#set span[part=image]")).to_have_count(3)
    assert page.locator("#set").bounding_box()["height"] < 560
    assert page.locator("#set bdi", has_text="100 (4)").evaluate("name => name.matches(':dir(rtl)')")
    assert page.locator("#row ul").evaluate("row => row.scrollWidth > 3 * row.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#set").evaluate("set => Object.assign(set, { currency: 'JPY', heading: 'A set' })")
    expect(page.locator("#set h2")).to_have_text("A set")
    expect(page.locator("#set [part=price]")).to_have_text(["¥100"] * 3)
    expect(page.locator("#set [part=total]")).to_have_text("Total price: ¥300")
    with page.expect_console_message(lambda message: 'no product ["nope"]' in message.text):
        page.locator("#row").evaluate("row => { row.item = 'nope' }")


def test_nothing_is_stored_or_reported_without_consent(page, shop_page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.route("**/v1/events", lambda route: route.abort())
    shop_page(CART + '<basket-purchase order="1"></basket-purchase>')
    with page.expect_response("**/v1/cart?*item=*item=*"):
        page.get_by_role("button").first.click()
    stored = "document.cookie + Object.keys({ ...localStorage, ...sessionStorage })"
    assert page.evaluate(stored) == ""
    assert not [url for url in asked if re.search("visitor|events", url)]
    with page.expect_request("**/v1/cart?*visitor=*"), page.expect_request("**/v1/events"):
        page.evaluate("document.documentElement.dataset.basketConsent = 'granted'")
    assert re.fullmatch("basket_visitor=.+basket_events", page.evaluate(stored))
    with page.expect_request(lambda request: "/cart" in request.url and "visitor" not in request.url):
        page.evaluate("document.documentElement.dataset.basketConsent = 'denied'")
    assert page.evaluate(stored) == ""


def test_from_a_shops_page_to_the_results_across_a_restart(page, publish, serve, folder, shop_site, run):
    state = lifecycle.start(folder, Experiment(started=now(), holdout=0.5))
    shown, held_out = ({state.assign(f"v{n}")[2]: f"v{n}" for n in range(60)}[arm] for arm in (False, True))
    flags = ("--workers", "2", "--allow-origin", shop_site.origin)
    lost = []

    def lose_the_first_answer(route):
        """The service has stored the events, and the page does not learn of it."""
        if lost:
            return route.continue_()
        lost.append(route.fetch().json())
        return route.abort()

    def address(name, visitor, body):
        return publish(service, body, name, f'data-basket-consent="granted" data-basket-visitor="{visitor}"')

    def all_acknowledged():
        page.wait_for_function("customElements.get('basket-purchase') && !sessionStorage.basket_events")

    widget = '<basket-widget item="COF-1008" placement="product"'
    widget += ' link="/thanks.html" add-label="Add"></basket-widget>'
    with serve(folder, *flags) as server:
        service = server.url
        with page.expect_response("**/v1/also-bought*") as reply:
            page.goto(address("index.html", held_out, widget))
        assert reply.value.json()["arm"] == "holdout"
        page.goto(address("thanks.html", held_out, '<basket-purchase order="1001"></basket-purchase>'))
        all_acknowledged()
        page.route("**/v1/events", lose_the_first_answer)
        with page.expect_response("**/v1/events"):
            page.goto(address("index.html", shown, widget))
        all_acknowledged()
        assert lost == [{"accepted": 1}]
    thanks = address("thanks.html", shown, '<basket-purchase order="1002"></basket-purchase>')
    page.get_by_role("button").first.click()
    page.get_by_role("link").first.click()
    page.wait_for_url("**/thanks.html")
    assert [each["type"] for each in json.loads(page.evaluate("sessionStorage.basket_events"))] == [
        "add",
        "click",
    ]

    with serve(folder, *flags, port=urlsplit(service).port) as server:
        for _ in range(2):  # the shopper reloads the confirmation
            page.goto(thanks)
            all_acknowledged()
        orders = {"order_id": ["1001", "1002"], "sku": "COF-1009", "quantity": 1, "unit_price": 10.5}
        pl.DataFrame(orders).write_csv(folder.with_name("orders.csv"))
        run("experiment", "results", folder, folder.with_name("orders.csv"))
        page.goto(f"{service}/experiment")
        page.get_by_label("Secret key").fill(server.keyed.headers["authorization"].split()[1])
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text("too early")
        for measure, arms in (("Visitors", "1 1"), ("Orders", "1 1"), ("Revenue per visitor", "10.50 10.50")):
            expect(page.locator("#arms tr", has_text=measure)).to_contain_text(arms, use_inner_text=True)
        expect(page.locator("#slots td")).to_have_text(["shown", "1", "1 (100.0%)", "1 (100.0%)", ""])


def test_in_firefox_a_list_loads_adds_and_reports(firefox, publish, server):
    lifecycle.start(server.folder, Experiment(started=now(), holdout=1e-9))
    bundle = (
        '<basket-widget id="set" lookup="bought-together" item="COF-1008" currency="GBP"></basket-widget>'
    )
    firefox.navigate(publish(server.url, CART + bundle, html='data-basket-consent="granted"'))

    def value(expression):
        return firefox.execute_script(f"return {expression}", sandbox=None)

    def part(widget, name):
        found = f"document.getElementById('{widget}').shadowRoot?.querySelector('[part={name}]')"
        return eventually(lambda: value(found))

    total = server.public.get("/v1/bought-together?item=COF-1008").json()["total_price"]
    assert part("set", "total").text == f"Total price: £{total:.2f}"
    first = part("cart", "name").text
    part("cart", "add").click()
    assert value("window.added") == server.ids("/v1/cart", item="COF-1008", k=1)
    eventually(lambda: first not in value("document.getElementById('cart').shadowRoot.textContent"))
    eventually(lambda: any(slot["adds"] for slot in server.keyed.get("/v1/experiment").json()["slots"]))


def test_in_firefox_a_hanging_script_leaves_the_shop_working(firefox, hanging_page):
    firefox.execute_script("location = arguments[0]", [hanging_page])  # `navigate` waits for the script
    button = firefox.find_element("css selector", "#buy")
    eventually(lambda: firefox.execute_script("arguments[0].click()", [button]) or button.text == "Bought")
