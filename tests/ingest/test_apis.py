"""The same invented orders, as the APIs of many platforms answer them."""

# ruff: noqa: E501

import json
from types import SimpleNamespace

import polars as pl
import pytest

import basket
from basket.errors import InputError
from basket.ingest.roles import with_platform
from basket.ingest.shapes.nested import unnest
from basket.ingest.sources import open_tables
from basket.settings.reading import ReadSettings

PRICES = {"MUG": 12.5, "TEA": 4.0, "POT": 30.0}
# Order 3 is no sale: each platform marks it in its own way. A line is item, quantity and discount.
ORDERS = {
    1: [("MUG", 2, 5.0), ("TEA", 1, 0)],
    2: [("TEA", 3, 1.2), ("POT", 1, 0), ("MUG", 1, 0)],
    3: [("POT", 1, 0), ("TEA", 2, 0)],
    4: [("MUG", 1, 0)],
}
BASKETS, REVENUE = ["MUG+TEA", "MUG+POT+TEA", "MUG"], 89.8


def orders(order, line):
    """`order(o, lines)` and `line(x)` write the records."""

    def figures(n, place, sku, quantity, off):
        gross = PRICES[sku] * quantity
        ids = {"id": 10 * n + place, "order": n, "sku": sku, "product": 7 + len(sku) * ord(sku[0])}
        money = {"price": PRICES[sku], "gross": gross, "off": off, "net": gross - off}
        return SimpleNamespace(**ids, **money, name=f"A {sku.lower()}", quantity=quantity)

    return [
        order(
            SimpleNamespace(n=n, sold=n != 3, at=f"2025-03-0{n}T10:00:00Z", unix=1740736800 + 86400 * n),
            [line(figures(n, place, *each)) for place, each in enumerate(lines)],
        )
        for n, lines in ORDERS.items()
    ]


def cents(money):
    return round(100 * money)


def usd(money):
    return {"amount": cents(money), "currency": "USD"}


def bag(money):
    other = {"amount": f"{money * 9:.2f}", "currencyCode": "SEK"}
    return {"presentmentMoney": other, "shopMoney": {"amount": f"{money:.2f}", "currencyCode": "USD"}}


def typed(money):
    return {"type": "centPrecision", "currencyCode": "EUR", "centAmount": cents(money), "fractionDigits": 2}


def nanos(money):
    return {"currencyCode": "USD", "units": str(int(money))} | (
        {"nanos": cents(money % 1) * 10**7} if money % 1 else {}
    )


def edges(records):
    return {"edges": [{"cursor": "c", "node": record} for record in records]}


# fmt: off
SHOPIFY = orders(
    lambda o, lines: {"id": f"gid://shopify/Order/{o.n}", "name": f"#{o.n}", "createdAt": o.at, "test": not o.sold,
                      "displayFinancialStatus": "PAID", "customer": {"id": f"c{o.n}"}, "lineItems": edges(lines)},
    lambda x: {"id": f"gid://shopify/LineItem/{x.id}", "title": x.name, "sku": x.sku, "quantity": x.quantity,
               "originalUnitPriceSet": bag(x.price), "discountedTotalSet": bag(x.gross),
               "discountAllocations": [{"allocatedAmountSet": bag(x.off / 2)}] * 2 * bool(x.off)},
)
APIS = {
    "Shopify GraphQL": {"data": {"orders": edges(SHOPIFY)}, "extensions": {"cost": {"actualQueryCost": 9}}},
    "Shopify REST": {"orders": orders(
        lambda o, lines: {"id": o.n, "name": f"#{o.n}", "created_at": o.at, "currency": "USD", "user_id": 5,
                          "financial_status": "paid", "test": not o.sold, "customer": {"id": o.n},
                          "fulfillments": [{"id": 1, "line_items": lines[:1]}], "line_items": lines},
        lambda x: {"id": x.id, "sku": x.sku, "title": x.name, "quantity": x.quantity, "current_quantity": x.quantity,
                   "price": f"{x.price:.2f}", "price_set": bag(x.price), "total_discount": "0.00",
                   "discount_allocations": [{"amount": str(x.off), "amount_set": bag(x.off)}] * bool(x.off)})},
    "WooCommerce": orders(
        lambda o, lines: {"id": o.n, "status": "processing" if o.sold else "checkout-draft", "date_created": o.at,
                          "customer_id": o.n, "meta_data": [{"key": "a", "value": "b"}, {"key": "c", "value": {"d": [1]}}],
                          "line_items": lines},
        lambda x: {"id": x.id, "name": x.name, "product_id": x.product, "variation_id": 0, "quantity": x.quantity,
                   "subtotal": str(x.gross), "total": str(x.net), "sku": x.sku, "price": x.net / x.quantity}),
    "Magento": {"total_count": 4, "items": orders(
        lambda o, lines: {"entity_id": o.n, "increment_id": f"00{o.n}", "created_at": o.at, "customer_id": o.n,
                          "state": "new" if o.sold else "canceled", "items": [row for pair in lines for row in pair]},
        lambda x: [{"item_id": x.id, "sku": x.sku, "name": x.name, "product_type": "bundle", "qty_invoiced": 0,
                    "qty_ordered": x.quantity, "price": x.price, "row_total": x.gross, "discount_amount": 0},
                   {"item_id": 100 + x.id, "parent_item_id": x.id, "sku": "PART", "name": "A part", "qty_invoiced": 0,
                    "qty_ordered": x.quantity, "price": x.price, "row_total": x.gross, "discount_amount": x.off}])},
    "Square": {"orders": orders(
        lambda o, lines: {"id": f"o{o.n}", "location_id": "L", "created_at": o.at, "customer_id": f"c{o.n}",
                          "state": "OPEN" if o.n > 2 else "COMPLETED", "line_items": lines}
        | ({"tenders": [{"id": "t", "type": "CARD"}]} if o.sold else {}),
        lambda x: {"uid": f"u{x.id}", "catalog_object_id": x.sku, "name": x.name, "quantity": str(x.quantity),
                   "base_price_money": usd(x.price), "gross_sales_money": usd(x.gross), "total_tax_money": usd(1),
                   "total_discount_money": usd(x.off), "total_money": usd(x.net + 1), "item_type": "ITEM"})},
    "Stripe": {"object": "list", "has_more": False, "data": orders(
        lambda o, lines: {"id": f"cs_{o.n}", "object": "checkout.session", "created": o.unix, "currency": "usd",
                          "customer": {"id": "cus_1"} if o.n == 1 else f"cus_{o.n}", "livemode": True,
                          "payment_status": "paid" if o.sold else "unpaid", "status": "complete" if o.sold else "open",
                          "line_items": {"object": "list", "data": lines}},
        lambda x: {"id": f"li_{x.id}", "object": "item", "amount_discount": cents(x.off), "amount_tax": 0,
                   "amount_subtotal": cents(x.gross), "amount_total": cents(x.net), "currency": "usd",
                   "description": x.name, "quantity": x.quantity,
                   "price": {"id": f"price_{x.sku}", "product": x.sku, "type": "one_time", "unit_amount": cents(x.price)}})},
    "BigCommerce": orders(
        lambda o, lines: {"id": o.n, "customer_id": o.n, "date_created": f"Sat, 0{o.n} Mar 2025 10:00:00 +0000",
                          "status": "Shipped" if o.sold else "Incomplete", "currency_code": "USD", "products": lines},
        lambda x: {"id": x.id, "order_id": x.order, "product_id": x.product, "name": x.name, "sku": x.sku,
                   "base_price": f"{x.price:.4f}", "price_ex_tax": f"{x.price:.4f}", "total_ex_tax": f"{x.gross:.4f}",
                   "quantity": x.quantity, "is_refunded": False, "quantity_refunded": 0, "return_id": 0,
                   "parent_order_product_id": None,
                   "applied_discounts": [{"id": "coupon", "amount": f"{x.off:.4f}", "name": "Spring"}] * bool(x.off)}),
    "commercetools": {"limit": 20, "results": orders(
        lambda o, lines: {"id": f"o{o.n}", "createdAt": o.at, "customerId": f"c{o.n}", "totalPrice": typed(9),
                          "orderState": "Open" if o.sold else "Cancelled", "lineItems": lines},
        lambda x: {"id": f"l{x.id}", "productId": f"p{x.product}", "name": {"de": "Ding", "en": x.name},
                   "variant": {"id": 1, "sku": x.sku, "prices": [{"value": typed(x.price)}]}, "quantity": x.quantity,
                   "price": {"id": "p", "value": typed(x.price)}, "totalPrice": typed(x.net)})},
    "Wix": {"orders": orders(
        lambda o, lines: {"id": f"o{o.n}", "number": str(o.n), "createdDate": o.at, "buyerInfo": {"contactId": f"c{o.n}"},
                          "status": "APPROVED" if o.sold else "INITIALIZED", "currency": "USD", "lineItems": lines},
        lambda x: {"id": f"l{x.id}", "productName": {"original": x.name, "translated": x.name}, "quantity": x.quantity,
                   "catalogReference": {"catalogItemId": f"p{x.product}"}, "physicalProperties": {"sku": x.sku},
                   "price": {"amount": str(x.price), "formattedAmount": f"${x.price}"},
                   "totalDiscount": {"amount": str(x.off)}, "totalPriceBeforeTax": {"amount": str(x.net)}})},
    "PrestaShop": {"orders": orders(
        lambda o, lines: {"id": o.n, "id_cart": str(o.n), "id_customer": str(o.n), "date_add": o.at[:10],
                          "current_state": "2" if o.sold else "6", "reference": "ABCD"[o.n - 1] * 9,
                          "associations": {"order_rows": lines}},
        lambda x: {"id": str(x.id), "product_id": str(x.product), "product_quantity": str(x.quantity),
                   "product_name": x.name, "product_reference": x.sku, "product_price": f"{x.price:.6f}",
                   "unit_price_tax_incl": "99.000000", "unit_price_tax_excl": f"{x.net / x.quantity:.6f}"})},
    "Shopware": {"total": 4, "data": orders(
        lambda o, lines: {"id": f"o{o.n}", "orderNumber": str(o.n), "orderDateTime": o.at,
                          "orderCustomer": {"customerId": f"c{o.n}"},
                          "stateMachineState": {"technicalName": "open" if o.sold else "cancelled"}, "lineItems": lines},
        lambda x: {"id": f"l{x.id}", "referencedId": f"p{x.product}", "productId": f"p{x.product}", "label": x.name,
                   "type": "product", "quantity": x.quantity, "unitPrice": x.price, "totalPrice": x.net, "parentId": None,
                   "payload": {"productNumber": x.sku, "customFields": [] if x.off else {"a": 1}}})},
    "eBay": {"total": 4, "orders": orders(
        lambda o, lines: {"orderId": f"1-{o.n}", "creationDate": o.at, "buyer": {"username": f"c{o.n}"},
                          "cancelStatus": {"cancelState": "NONE_REQUESTED" if o.sold else "CANCELED"},
                          "orderPaymentStatus": "PAID", "lineItems": lines},
        lambda x: {"lineItemId": str(x.id), "legacyItemId": str(x.product), "sku": x.sku, "title": x.name,
                   "quantity": x.quantity, "lineItemCost": {"value": str(x.gross), "currency": "USD"},
                   "total": {"value": str(x.net + 3), "currency": "USD"}}
        | ({"discountedLineItemCost": {"value": str(x.net), "currency": "USD"}} if x.off else {}))},
    "Amazon": {"payload": {"Orders": orders(
        lambda o, lines: {"AmazonOrderId": f"902-{o.n}", "PurchaseDate": o.at, "BuyerInfo": {"BuyerEmail": f"c{o.n}"},
                          "OrderStatus": "Shipped" if o.sold else "Canceled", "OrderItems": lines},
        lambda x: {"ASIN": f"B0{x.product}", "SellerSKU": x.sku, "OrderItemId": str(x.id), "Title": x.name,
                   "QuantityOrdered": x.quantity, "QuantityShipped": 0,
                   "ItemPrice": {"CurrencyCode": "USD", "Amount": str(x.gross)},
                   "PromotionDiscount": {"CurrencyCode": "USD", "Amount": str(x.off)}})}},
    "Lightspeed": {"@attributes": {"count": "4"}, "Sale": orders(
        lambda o, lines: {"saleID": str(o.n), "timeStamp": o.at, "completed": str(o.sold).lower(), "voided": "false",
                          "customerID": str(o.n), "SaleLines": {"SaleLine": lines if lines[1:] else lines[0]}},
        lambda x: {"saleLineID": str(x.id), "unitQuantity": str(x.quantity), "unitPrice": str(x.price),
                   "calcLineDiscount": str(x.off), "calcSubtotal": str(x.gross), "calcTotal": str(x.net * 1.1),
                   "itemID": str(x.product), "Item": {"customSku": x.sku, "description": x.name}})},
    "Clover": {"elements": orders(
        lambda o, lines: {"id": f"O{o.n}", "currency": "USD", "createdTime": 1000 * o.unix, "testMode": False,
                          "state": "locked" if o.sold else "open", "paymentState": "PAID" if o.sold else "OPEN",
                          "customers": {"elements": [{"id": f"c{o.n}"}]},
                          "lineItems": {"elements": [unit for units in lines for unit in units]}},
        lambda x: [{"id": f"L{x.id}{n}", "item": {"id": x.sku}, "name": x.name, "price": cents(x.price), "refunded": False,
                    "isRevenue": True, "discounts": {"elements": [{"name": "Spring", "amount": -cents(x.off)}] * (n == 0)}}
                   for n in range(x.quantity)])},
    "Toast": orders(
        lambda o, lines: {"guid": f"o{o.n}", "openedDate": o.at, "voided": False, "createdInTestMode": not o.sold,
                          "checks": [{"guid": f"k{o.n}{n}", "voided": False, "customer": {"guid": f"c{o.n}"}, "selections": part}
                                     for n, part in enumerate([lines[:2], lines[2:]]) if part]},
        lambda x: {"guid": f"s{x.id}", "item": {"guid": x.sku}, "displayName": x.name, "quantity": x.quantity,
                   "receiptLinePrice": x.price, "preDiscountPrice": x.gross, "price": x.net, "voided": False,
                   "modifiers": [{"item": {"guid": "m"}, "displayName": "Extra", "price": 0}]}),
    "Zettle": {"purchases": orders(
        lambda o, lines: {"purchaseUUID1": f"p{o.n}", "timestamp": o.at, "currency": "SEK", "userId": 5,
                          "refund": not o.sold, "refunded": o.n == 1, "products": lines},
        lambda x: {"id": "0", "quantity": str(x.quantity * (-1 if x.order == 3 else 1)), "variantUuid": x.sku,
                   "productUuid": f"p{x.product}", "unitPrice": cents(x.price) * (x.order != 3), "name": x.name,
                   "type": "PRODUCT"} | ({"discountValue": cents(x.off)} if x.off else {}))},
    "Ecwid": {"total": 4, "items": orders(
        lambda o, lines: {"id": f"E{o.n}", "vendorOrderNumber": f"E{o.n}", "createDate": o.at, "customerId": o.n,
                          "paymentStatus": "PAID" if o.sold else "INCOMPLETE", "items": lines},
        lambda x: {"id": x.id, "productId": x.product, "price": x.price, "productPrice": x.price, "sku": x.sku,
                   "quantity": x.quantity, "quantityInStock": 40, "name": x.name, "couponAmount": x.off})},
    "Medusa 1": {"orders": orders(
        lambda o, lines: {"id": f"order_{o.n}", "display_id": o.n, "cart_id": f"cart_{o.n}", "created_at": o.at,
                          "customer_id": f"c{o.n}", "currency_code": "eur", "status": "pending" if o.sold else "canceled",
                          "items": lines},
        lambda x: {"id": f"item_{x.id}", "title": x.name, "variant": {"sku": x.sku}, "unit_price": cents(x.price),
                   "quantity": x.quantity, "discount_total": cents(x.off)})},
    "Medusa 2": {"orders": orders(
        lambda o, lines: {"id": f"order_{o.n}", "display_id": o.n, "region_id": "r", "created_at": o.at,
                          "customer_id": f"c{o.n}", "currency_code": "eur", "status": "pending" if o.sold else "draft",
                          "items": lines},
        lambda x: {"id": f"ordli_{x.id}", "product_title": x.name, "variant_sku": x.sku, "unit_price": x.price,
                   "quantity": x.quantity, "subtotal": x.gross, "total": x.net + 1, "tax_total": 1})},
    "Saleor": {"data": {"orders": edges(orders(
        lambda o, lines: {"id": f"T{o.n}", "number": str(o.n), "created": o.at, "userEmail": f"c{o.n}@example.invalid",
                          "status": "UNFULFILLED" if o.sold else "DRAFT", "lines": lines},
        lambda x: {"productName": x.name, "productSku": x.sku, "quantity": x.quantity,
                   "totalPrice": {"gross": {"amount": x.net, "currency": "USD"}}}))}},
    "Vendure": {"data": {"orders": {"items": orders(
        lambda o, lines: {"id": o.n, "code": f"V{o.n}", "orderPlacedAt": o.at, "customer": {"id": o.n},
                          "state": "Shipped" if o.sold else "AddingItems", "lines": lines},
        lambda x: {"productVariant": {"sku": x.sku, "name": x.name}, "quantity": x.quantity,
                   "linePrice": cents(x.gross), "proratedLinePrice": cents(x.net)})}}},
    "Klarna": orders(
        lambda o, lines: {"order_id": f"k{o.n}", "purchase_currency": "SEK", "created_at": o.at,
                          "status": "CAPTURED" if o.sold else "EXPIRED", "order_lines": lines},
        lambda x: {"type": "physical", "reference": x.sku, "name": x.name, "quantity": x.quantity,
                   "unit_price": cents(x.price), "total_amount": cents(x.net), "total_discount_amount": cents(x.off)}),
}
MONEY = {
    "a divisor": lambda x: {"total": {"amount": cents(x.net) * 10, "divisor": 1000, "currency_code": "USD"}},
    "units and nanos": lambda x: {"totalPrice": nanos(x.net)},
    "centAmount": lambda x: {"totalPrice": {"centAmount": cents(x.net), "currencyCode": "EUR"}},
    "whole amounts": lambda x: {"total": usd(x.net)},
    "named cents": lambda x: {"line_total_cents": cents(x.net)},
    "named micros": lambda x: {"totalPriceInMicros": cents(x.net) * 10_000},
}
# fmt: on


def plain(money):
    return orders(
        lambda o, lines: {
            "id": o.n,
            "status": "paid" if o.sold else "void",
            "currency": "USD",
            "items": lines,
        },
        lambda x: {"sku": x.sku, "quantity": x.quantity} | money(x),
    )


def lines_of(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("api", APIS)
def test_an_api(api, read, contents):
    baskets = read(json.dumps(APIS[api]))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)
    assert baskets.orders["time"].dt.day().to_list() == [1, 2, 4]
    assert baskets.orders["order"].n_unique() == 3
    assert sorted(baskets.catalogue["name"]) == ["A mug", "A pot", "A tea"]
    assert dict(baskets.catalogue.select("item", "price").rows())["POT"] == 30
    if api not in ("Zettle", "Klarna", "Clover"):
        assert baskets.orders["customer"].drop_nulls().n_unique() == 3


@pytest.mark.parametrize("form", MONEY)
def test_money_of_an_unknown_api(form, read, contents):
    baskets = read(json.dumps(plain(MONEY[form])))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)


def test_whole_numbers_that_may_be_cents_are_not_counted_unless_named(read):
    text = json.dumps(plain(lambda x: {"total": cents(x.net)}))
    assert read(text).report.revenue is None
    assert read(text, total="items.total").report.revenue == 8980
    assert read(text.replace("USD", "JPY")).report.revenue == 8980
    assert read(json.dumps(plain(lambda x: {"price": round(x.price)}))).report.revenue == 94


@pytest.mark.parametrize(
    ("api", "currency", "revenue"),
    [("Square", "JPY", 8980), ("Square", "KWD", 8.98), ("Stripe", "jpy", 8980), ("Stripe", "isk", 89.8)],
)
def test_minor_units_follow_the_currency(api, currency, revenue, read):
    text = json.dumps(APIS[api]).replace("USD", currency).replace("usd", currency)
    assert read(text).report.revenue == revenue


def test_stripe_test_mode_counts_only_alone(read, contents):
    text = json.dumps(APIS["Stripe"])
    assert contents(read(text.replace('"livemode": true', '"livemode": false', 1))) == BASKETS[1:]
    assert contents(read(text.replace('"livemode": true', '"livemode": false'))) == BASKETS


def test_shopify_bulk_records_find_their_parents(read, contents):
    heads = [{key: value for key, value in order.items() if key != "lineItems"} for order in SHOPIFY]
    lines = [
        e["node"] | {"__parentId": order["id"]} for order in SHOPIFY for e in order["lineItems"]["edges"]
    ]
    other = {"id": "gid://shopify/Metafield/1", "key": "gift", "value": "no", "__parentId": heads[0]["id"]}
    baskets = read(lines_of([*heads, other, *lines]))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)
    with pytest.raises(InputError, match="parent gid://shopify/Order/1 is missing"):
        read(lines_of([*heads[1:], *lines]))


def test_magento_parts_in_a_table_dump(read, contents):
    rows = [
        {"order_id": order["entity_id"], "state": order["state"]} | line
        for order in APIS["Magento"]["items"]
        for line in order["items"]
    ]
    baskets = read(pl.DataFrame(rows).write_csv(null_value="NULL"))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)


def test_json_api_resources_are_joined(read, contents):
    data, included = [], []
    for order in APIS["Shopware"]["data"]:
        lines = [
            {"type": "order_line_item", "id": line["id"], "attributes": line} for line in order["lineItems"]
        ]
        links = {"lineItems": {"data": [{"type": line["type"], "id": line["id"]} for line in lines]}}
        data.append(
            {
                "type": "order",
                "id": order["id"],
                "attributes": order | {"lineItems": None},
                "relationships": links,
            }
        )
        included += lines
    baskets = read(json.dumps({"data": data, "included": included}))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)


@pytest.mark.parametrize(
    "pages",
    [
        [{"orders": part, "cursor": "c"} for part in (APIS["Square"]["orders"][:2], APIS["Square"]["orders"][2:], [])],
        [{"data": {"orders": edges(part)}} for part in (SHOPIFY[:1], SHOPIFY[1:])],
        [APIS["WooCommerce"][:2], APIS["WooCommerce"][2:]],
        [
            {"page": page, "results": [{"order_id": n, "sku": sku, "line_total": PRICES[sku] * q - off}
                                       for n in numbers for sku, q, off in ORDERS[n]]}
            for page, numbers in enumerate([(1, 2), (4,)])
        ],
    ],
)  # fmt: skip
def test_pages(pages, read, save, contents):
    files = [save(json.dumps(page, indent=1), f"pages/{n}.json") for n, page in enumerate(pages)]
    for baskets in (read(json.dumps(pages)), read(lines_of(pages)), basket.read(files[0].parent)):
        assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)


def test_pages_that_were_appended_to_one_file(read, contents):
    parts = (APIS["Square"]["orders"][:2], APIS["Square"]["orders"][2:])
    assert contents(read("".join(json.dumps({"orders": part}, indent=1) for part in parts))) == BASKETS


@pytest.mark.parametrize("unsold", [{"state": "cart"}, {"livemode": False}, {"is_test": True}])
def test_usual_fields_of_an_unknown_api(unsold, read, contents):
    def line(x):
        quantities = {"quantityInvoiced": 0, "quantityOrdered": x.quantity}
        return {"sku": x.sku, "subtotal": x.gross, "total": x.net} | quantities

    sold = {"state": "complete", "livemode": True, "is_test": False}
    records = orders(lambda o, lines: {"id": o.n, "entries": lines} | sold | ({} if o.sold else unsold), line)
    baskets = read(json.dumps(records))
    assert (contents(baskets), baskets.report.revenue) == (BASKETS, REVENUE)


def test_orders_within_their_customer(read, contents):
    records = orders(lambda o, lines: {"id": o.n, "lineItems": {"nodes": lines}}, lambda x: {"sku": x.sku})
    customers = {"nodes": [{"id": "c1", "orders": {"nodes": records[:2]}}]}
    assert contents(read(json.dumps({"data": {"customers": customers}}))) == BASKETS[:2]


@pytest.mark.parametrize("header", ["price_cents", "Unit Price (cents)", "unitPriceInCents"])
def test_a_header_that_says_cents(header, read):
    assert read(f"order,sku,qty,{header}\n1,A,2,1050\n1,B,1,400\n2,A,1,1050\n").report.revenue == 35.5


def test_cents_are_no_matter_of_cleaning(save):
    with open_tables(save(json.dumps(APIS["Square"])), ReadSettings()) as tables:
        table = with_platform(unnest(tables[0], ReadSettings()), clean=False)
    assert table.sample["line_items.total_money.amount"][0] == 21
    assert "sale status" not in table.columns
