"""One small coffee shop, as each platform's product export shows it."""

import csv
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from basket.ingest.side_files.shop_exports import SHOPIFY_LINKS


class Page(NamedTuple):
    key: str
    title: str
    category: str
    variants: tuple[str, ...] = ()
    published: bool = True
    in_stock: bool = True

    @property
    def handle(self):
        return self.title.lower().replace(" ", "-")


PAGES = [
    Page("DRIP", "Glass Dripper", "Drippers"),
    Page("DRIP2", "Steel Dripper", "Drippers"),
    Page("DRIP3", "Clay Dripper", "Drippers", published=False),
    Page("007", "Paper Filters", "Filters"),
    Page("MUG", "Stone Mug", "Mugs", ("MUG-S", "MUG-L")),
    Page("KETTLE", "Swan Kettle", "Kettles", in_stock=False),
    Page("SOAP", "Olive Soap", "Soaps"),
    Page("DISH", "Soap Dish", "Dishes"),
    Page("CARD", "Gift Note", "Notes"),
]
BY_KEY = {page.key: page for page in PAGES}


def orders():
    """Drippers go with filters, mugs, a kettle, and a scale that has left the shop."""
    rng, rows = np.random.default_rng(0), []
    for order in range(900):
        coffee = {"007": 0.8, rng.choice(["MUG-S", "MUG-L"]): 0.6, "KETTLE": 0.5, "SCALE": 0.5}
        chances = [
            {rng.choice(["DRIP", "DRIP2", "DRIP3"]): 1} | coffee,
            {"SOAP": 1, "DISH": 0.7},
            {"CARD": 1},
        ]
        time = datetime(2025, 1, 1) + timedelta(hours=order)
        bought = [str(sku) for sku, chance in chances[order % 3].items() if rng.random() < chance]
        rows += [(order, f"C{order % 150}", time, sku) for sku in bought]
    return pl.DataFrame(rows, ["order_id", "customer_id", "order_date", "sku"], orient="row")


def shopify(links):
    for page in PAGES:
        linked = {
            header: "; ".join(BY_KEY[key].handle for key in links.get((page.key, lookup), ()))
            for lookup, header in SHOPIFY_LINKS.items()
        }
        own = {"Title": page.title, "Body (HTML)": '<p>Fine,\n"fine"</p>', "Type": page.category, **linked}
        own |= {
            "Published": "true",
            "Status": "active" if page.published else "draft",
            "Option1 Name": "Size",
        }
        own |= {"Image Src": f"https://cdn.shop.example/{page.handle}.jpg"}
        for sku in page.variants or [page.key]:
            yield {"Handle": page.handle, **own} | {
                "Option1 Value": sku[-1] if page.variants else "Default Title",
                "Variant SKU": f"'{sku}" if sku.isdigit() else sku,
                "Variant Inventory Tracker": "shopify",
                "Variant Inventory Qty": 5 * page.in_stock,
                "Variant Inventory Policy": "deny",
                "Variant Price": "9.50",
            }
            own = {}
        yield {"Handle": page.handle, "Image Src": "https://cdn.shop.example/second.jpg"}


def woocommerce(links):
    for number, page in enumerate(PAGES, start=1):
        linked = {
            header: ", ".join(links.get((page.key, lookup), ()))
            for lookup, header in (("alternatives", "Upsells"), ("complements", "Cross-sells"))
        }
        common = {
            "Published": 1 if page.published else -1,
            "Is featured?": 0,
            "In stock?": int(page.in_stock),
        }
        yield {"ID": 10 * number, "Type": "variable" if page.variants else "simple", "SKU": page.key} | {
            "Name": page.title,
            **common,
            "Visibility in catalog": "visible",
            "Sale price": "",
            "Regular price": "" if page.variants else "9.50",
            "Categories": f"Sale, Home > {page.category}",
            "Images": f"https://cdn.shop.example/{page.handle}.jpg, https://cdn.shop.example/second.jpg",
            "Parent": "",
            **linked,
            "External URL": "",
        }
        for at, sku in enumerate(page.variants, start=1):
            yield {"ID": 10 * number + at, "Type": "variation", "SKU": sku, **common} | {
                "Name": f"{page.title} - {sku[-1]}",
                "Regular price": "9.50",
                "Parent": f"id:{10 * number}" if at == 1 else page.key,
            }


def magento(links):
    for page in PAGES:
        common = {"store_view_code": "", "attribute_set_code": "Default", "product_type": "simple"}
        common |= {
            "product_online": 1 if page.published else 2,
            "is_in_stock": int(page.in_stock),
            "price": 9.5,
        }
        for sku in page.variants:
            name = f"{page.title} - {sku[-1]}"
            yield {"sku": sku, **common, "name": name, "visibility": "Not Visible Individually"}
        yield {"sku": page.key, **common, "name": page.title, "visibility": "Catalog, Search"} | {
            "product_type": "configurable" if page.variants else "simple",
            "categories": f"Default Category/Sale,Default Category/Home/{page.category}",
            "url_key": page.handle,
            "base_image": f"/a/b/{page.handle}.jpg",
            "crosssell_skus": ",".join(links.get((page.key, "complements"), ())),
            "upsell_skus": ",".join(links.get((page.key, "alternatives"), ())),
            "configurable_variations": "|".join(f"sku={sku},size={sku[-1]}" for sku in page.variants),
        }
        yield {"sku": page.key, "store_view_code": "de", "name": "Anders", "product_online": 2}


EXPORTS = {"shopify": shopify, "woocommerce": woocommerce, "magento": magento}


def save(path, rows):
    rows = list(rows)
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path
