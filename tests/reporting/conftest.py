"""One small shop with known patterns, awkward product names and customers who must stay unnamed."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest

import basket
from tests.browsers import chromium, firefox  # noqa: F401
from tests.reporting import gift_shop

NAMES = [
    "</script><script>window.hacked = 1</script>",
    "<b>Bold</b> &amp; brave",
    "=1+1",
    "שמן זית 500",
    "<img src=x onerror='window.hacked = 1'>",
    '@SUM(A1) "quoted", {0} {{ title }}',
    "<r>rich</r>",
    "قهوة عربية",
    "<!--<script> $5 or $6",
    "{=2+2}",
    "https://example.invalid/mug",
    "Bell\x07 \u202eturned",
    *(f"Plain thing {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"),
]
CATEGORIES = ["<i>Tea</i>", "=Coffee", "2024-01-01", "Bath", "Bar", "Garden"]
ORDERS = 2400


def _order(number, store, lots):
    """0-2, 3-5, 6-8 and 9-11 are sets. 13 leaves 12 in the later half; 15 follows 14 in one store."""
    items = set(lots.sample([13, 15] * 3 + list(range(16, len(NAMES))), 3))
    if (start := 3 * lots.randrange(8)) < 12:
        items |= {item for item in range(start, start + 3) if lots.random() < 0.85}
    if lots.random() < 0.12:
        items |= {12, 13} if lots.random() < (0.9 if number < ORDERS / 2 else 0.45) else {12}
    if lots.random() < 0.12:
        items |= {14, 15} if lots.random() < (0.9 if store == "<u>North</u>" else 0.4) else {14}
    return sorted(items)


@pytest.fixture(scope="session")
def names():
    """As a reader sees them: control characters are spaces."""
    return [name.replace("\x07", " ").replace("\u202e", " ") for name in NAMES]


@pytest.fixture(scope="session")
def lines():
    lots, rows = random.Random(0), []
    for number in range(ORDERS):
        customer = lots.randrange(600)
        store = "Hermit Lane 9" if customer == 7 else ("<u>North</u>", "South", "East")[customer % 3]
        rows += [
            {
                "order_id": f"ORD{number}",
                "order_date": datetime(2025, 1, 1) + timedelta(hours=number),
                "customer_id": f"SECRET{customer}",
                "customer_name": f"Zelda Private{customer % 4}",
                "store": store,
                "sku": f"P{item}",
                "product_name": NAMES[item],
                "category": CATEGORIES[item // 3 % 6],
                "unit_price": 2.5 + item,
                "quantity": lots.choice([1, 1, 2]),
                "currency": "USD",
            }
            for item in _order(number, store, lots)
        ]
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def folder(lines, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "model"
    left_out = lines.head(2).with_columns(order_id=pl.lit("X"), customer_id=pl.lit("SECRET600"))
    basket.build(
        pl.concat([lines, left_out]),
        folder,
        catalogue=lines.select("sku", type="sku").unique(maintain_order=True),
        segments=["store", "customer_name"],
        exclude_customers="SECRET9999",
        where="customer_id not in (SECRET600)",
    )
    return folder


@pytest.fixture(scope="session")
def report(folder):
    return basket.report(folder, title="<em>Our</em> shop")


@pytest.fixture(scope="session")
def orders_with(lines):
    """Product ids, as a table joins them -> the set of orders that hold them all."""
    holders = {sku: set(orders) for sku, orders in lines.group_by("sku").agg("order_id").rows()}
    return lambda *cells: set.intersection(*(holders[sku] for cell in cells for sku in cell.split(" + ")))


@pytest.fixture(scope="module")
def visit(chromium):  # noqa: F811
    """Opens a file. By the end, no page may have logged anything or asked for anything but itself."""
    trouble = []

    def visit(path, **device):
        page = chromium.new_page(**device)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda asked: asked.url.startswith(path.as_uri()) or trouble.append(asked.url))
        page.goto(path.as_uri())
        if device.get("java_script_enabled", True):
            page.wait_for_selector("body.ready")
        assert not trouble
        return page

    yield visit
    assert not trouble


@pytest.fixture(scope="session")
def gift_model():
    return basket.build(gift_shop.lines(), tune=False)


@pytest.fixture(scope="session")
def gift_report(gift_model):
    return basket.report(gift_model)


@pytest.fixture(scope="session")
def gift_page(gift_report, tmp_path_factory):
    path = tmp_path_factory.mktemp("gifts") / "report.html"
    gift_report.save(path)
    return path
