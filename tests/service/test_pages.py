"""The try-out page, the API's documentation and the widget, in headless Chromium.

With BASKET_SCREENSHOTS set to a folder, each test leaves a picture there.
"""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.variants import merged_shop

MARKUP = '<img src=x onerror="window.hacked=1"> & <b>Mug</b>'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])


@pytest.fixture
def page(browser, request):
    """Fails the test if the page throws, runs product text, or reaches beyond loopback."""
    page, errors, hosts = browser.new_page(viewport={"width": 1400, "height": 900}), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda sent: hosts.add(urlsplit(sent.url).hostname))
    yield page
    if folder := os.environ.get("BASKET_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    assert (errors, hosts, page.evaluate("window.hacked")) == ([], {"127.0.0.1"}, None)
    page.close()


@pytest.fixture
def shop_page(page, server, shop_site):
    """Opens a page with the widget's script, on the shop's own origin."""

    def open_with(body):
        head = f'<meta charset="utf-8"><script src="{server.url}/widget.js" defer></script>'
        (shop_site.folder / "index.html").write_text(f'<!doctype html><html lang="en">{head}{body}', "utf-8")
        page.goto(shop_site.origin)
        return page

    return open_with


def test_search_fill_a_cart_and_compare_methods(page, server, model):
    page.goto(server.url)
    expect(page.get_by_role("heading", name="best sellers")).to_be_visible()
    for words in ("mug", "dripper"):
        page.get_by_label("Find a product").fill(words)
        expect(page.locator("#found button")).to_have_count(1)
        page.locator("#found button", has_text=words).click()
    expect(page.locator("#cart button")).to_have_text([f"{MARKUP} ×", "Alder Pour-Over Dripper ×"])
    bundle = page.locator(".card", has=page.get_by_role("heading", name="bundle"))
    expect(bundle).to_contain_text("Paper Filters")
    expect(bundle).to_contain_text("in all")
    methods = model.methods
    expect(page.locator(".card")).to_have_count(
        1 + len(methods["complete_cart"]) + len(methods["also_bought"])
    )
    expect(page.locator("img, b")).to_have_count(0)


def test_a_customer_needs_the_key_on_the_page_too(page, server):
    page.goto(server.url)
    page.get_by_text("Counts and customers").click()
    page.get_by_label("Customer id").fill("C10001")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("needs the key")
    page.get_by_label("Secret key").fill(server.keyed.headers["authorization"].split()[1])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="buy again")).to_be_visible()


def test_the_documentation_lists_every_route_and_sends_requests(page, server):
    page.goto(f"{server.url}/docs")
    paths = server.public.get("/openapi.json").json()["paths"]
    expect(page.locator("details.card")).to_have_count(sum(map(len, paths.values())))
    for name, item, expected in (
        ("get_also_bought", "rolls/buns", "green tea 50%+"),
        ("post_batch", None, "results"),
    ):
        operation = page.locator(f"#{name}")
        operation.locator("summary").first.click()
        if item:
            operation.get_by_label("item", exact=True).fill(item)
        operation.get_by_role("button", name="Send").click()
        expect(operation.locator("pre")).to_contain_text(expected)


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
    expect(page.locator("#bundle a").first).to_have_attribute("href", f"{page.url}shop/rolls%2Fbuns")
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
