"""The try-out page and the API's documentation, in headless Chromium."""

import re

from playwright.sync_api import expect

from tests.service.conftest import MARKUP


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
        3 + len(methods["complete_cart"]) + len(methods["also_bought"])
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


def test_a_view_outlasts_reload_and_back_and_marks_the_cart(page, server):
    server.keyed.patch("/v1/merchandising", json={"stock": {"COF-1008": 0}, "block": ["COF-1002"]})
    page.goto(server.url)
    search, chips = page.get_by_label("Find a product"), page.locator("#cart button")
    search.fill("mugs")
    expect(page.locator("#found")).to_have_text("No product matches.")  # a blocked product stays hidden
    search.fill("drippers")
    search.press("Enter")
    expect(page.locator("#found .tag")).to_have_text(["in the cart", "sold out"])
    expect(page.locator(".card", has=page.get_by_role("heading", name="jlh")).first).to_contain_text("common")
    page.locator("#results button").first.dblclick(delay=300)
    expect(chips).to_have_count(2)
    page.reload()
    expect(chips.first).to_have_text("Alder Pour-Over Dripper ×")
    expect(search).to_have_value("drippers")
    chips.first.dblclick()
    expect(chips).to_have_count(1)
    expect(chips).to_be_focused()
    page.go_back()
    expect(chips).to_have_count(2)
    expect(page.locator("#results")).to_contain_text("Complete the cart")
    expect(page.locator("#results .name", has_text=re.compile("Mug|Dripper"))).to_have_count(0)


def test_an_error_clears_the_lists_and_outlasts_typing(page, server):
    page.goto(f"{server.url}/?item=COF-1008")
    expect(page.get_by_role("heading", name="bundle")).to_be_visible()
    page.route("**/v1/batch", lambda route: route.abort())
    page.locator("#cart button").click()
    expect(page.get_by_role("alert")).to_have_text("The service does not answer.")
    page.get_by_label("Find a product").fill("jiggers")
    expect(page.locator("#found button")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_text("The service does not answer.")
    expect(page.locator(".card")).to_have_count(0)


def test_the_documentations_example_changes_nothing_and_no_old_answer_stays(page, server):
    before = server.keyed.get("/v1/merchandising").raise_for_status().json()
    page.goto(f"{server.url}/docs")
    page.get_by_label("Secret key").fill(server.keyed.headers["authorization"].split()[1])
    operation = page.locator("details.card", has_text="PATCH /v1/merchandising")
    operation.locator("summary").first.click()
    operation.get_by_role("button", name="Send").click()
    expect(operation.locator("pre")).to_contain_text("200 OK")
    assert server.keyed.get("/v1/merchandising").json() == before
    page.route("**/v1/merchandising", lambda route: None)
    operation.get_by_role("button", name="Send").click()
    expect(operation.locator("pre")).to_contain_text("Waiting")
    expect(operation.locator("pre")).not_to_contain_text("200 OK")
