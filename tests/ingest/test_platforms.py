"""Invented orders under the field names that platforms document, as far as each test needs them."""

import json


def test_toast_check_details(read, contents):
    """doc.toasttab.com, data export field reference: a check's items are one comma-separated cell."""
    baskets = read("""
        Location Code,Opened Date,Opened Time,Item Description,Server,Tax,Tender,Check Id,Check #,Total,Customer Family,Table Size,Discount,Reason of Discount,Link,Customer Id,Customer,Customer Phone,Customer Email
        ,03/14/25,9:05 AM,"Latte, Bagel",Sam,0.60,Credit,9001,1,8.10,,1,0.00,,,,,,
        ,03/14/25,1:20 PM,"Soup, Bagel, Latte",Sam,1.10,Cash,9002,2,14.60,,2,0.00,,,c7,Guest Seven,,c7@example.invalid
        ,03/15/25,9:10 AM,Latte,Kim,0.30,Credit,9003,1,4.30,,1,0.00,,,,,,
        """)  # noqa: E501
    assert contents(baskets) == ["Bagel+Latte", "Bagel+Latte+Soup", "Latte"]
    assert baskets.orders["time"].dt.hour().to_list() == [9, 13, 9]
    assert baskets.orders["customer"].to_list() == [None, "c7", None]


def test_spryker_merchant_order_items(read, contents):
    """docs.spryker.com, merchant_order-items.csv: one shop order is split into an order for each merchant."""
    baskets = read("""
        merchant_order_reference,marketplace_order_reference,product_name,merchant_order_item_reference,product_sku,canceled_amount,order_item_note,discount_amount_aggregation,gross_price,net_price,price,price_to_pay_aggregation,quantity
        DE--1--M1,DE--1,Camera,r1,001_25,0,,0,9999,0,9999,9999,1
        DE--1--M1,DE--1,Strap,r2,002_31,0,,0,1500,0,1500,1500,1
        DE--1--M2,DE--1,Card,r3,003_77,0,,0,900,0,900,900,1
        DE--2--M1,DE--2,Camera,r4,001_25,0,,0,9999,0,9999,9999,1
        DE--2--M1,DE--2,Strap,r5,002_31,0,,0,1500,0,1500,1500,1
        """)
    assert contents(baskets) == ["001_25+002_31+003_77", "001_25+002_31"]
    assert baskets.report.revenue == 238.98  # from cents


def test_voyado_receipt_items(read, contents):
    """developer.voyado.com, BI export: a return is a line of the type RETURN."""
    baskets = read("""
        receiptItemId,receiptId,contactId,storeId,transactionDateTime,type,sku,articleNumber
        i1,R-A,k1,s1,2020-06-30T10:34:00+01:00,PURCHASE,12314-5,12314
        i2,R-A,k1,s1,2020-06-30T10:34:00+01:00,PURCHASE,555-1,555
        i3,R-B,k2,s1,2020-07-01T11:00:00+01:00,PURCHASE,12314-6,12314
        i4,R-B,k2,s1,2020-07-01T11:00:00+01:00,RETURN,555-1,555
        i5,R-C,k1,s2,2020-07-02T12:00:00+01:00,PURCHASE,12314-5,12314
        """)
    assert contents(baskets) == ["12314-5+555-1", "12314-6", "12314-5"]
    assert baskets.orders["customer"].to_list() == ["k1", "k2", "k1"]


def test_squarespace_orders(read, contents):
    """The order schema of Squarespace's Commerce API: an order in test mode is no sale."""

    def order(number, skus, status="FULFILLED", test=False):
        paid = {"currency": "USD", "value": "5.00"}
        lines = [{"id": f"{number}{sku}", "sku": sku, "quantity": 2, "unitPricePaid": paid} for sku in skus]
        return {
            "id": f"585d{number}", "orderNumber": number, "createdOn": "2025-03-14T15:58:07.187Z",
            "channel": "web", "testmode": test, "customerEmail": f"c{number}@example.invalid",
            "fulfillmentStatus": status, "lineItems": lines, "fulfillments": [{"carrierName": "Post"}],
            "formSubmission": [{"label": "How did you hear of us?", "value": "Radio"}],
        }  # fmt: skip

    orders = [order(1, "AB"), order(2, "A", "CANCELED"), order(3, "BC", "PENDING"), order(4, "C", test=True)]
    baskets = read(json.dumps({"result": orders}))
    assert contents(baskets) == ["A+B", "B+C"]
    assert baskets.report.revenue == 40


def test_mollie_order_lines(read, contents):
    """The order lines of Mollie's API: each has a type and a status of its own."""
    lines = [
        ("ord_a", "physical", "Police station", "completed"),
        ("ord_a", "physical", "Fire engine", "shipping"),
        ("ord_a", "shipping_fee", "PostNL pakket", "completed"),
        ("ord_b", "physical", "Police station", "canceled"),
        ("ord_b", "digital", "Building plans", "paid"),
        ("ord_b", "discount", "Spring sale", "paid"),
        ("ord_b", "surcharge", "Pay later", "paid"),
        ("ord_b", "store_credit", "Balance", "paid"),
    ]
    fields = ("orderId", "type", "name", "status")
    rows = [dict(zip(fields, line, strict=True)) | {"isCancelable": True, "quantity": 1} for line in lines]
    assert contents(read(json.dumps(rows))) == ["Fire engine+Police station", "Building plans"]


def test_emarsys_sales_data(read, contents):
    """documentation.emarsys.com, sales data: `price` is for the whole line."""
    baskets = read("""
        item,price,order,timestamp,customer,quantity
        BOOK0012,110.30,111-U8,2016-06-06T14:02:00Z,12343-14B,2
        PEN0001,3.00,111-U8,2016-06-06T14:02:00Z,12343-14B,3
        BOOK0012,55.15,112-U8,2016-06-07,777-1A,1
        """)
    assert contents(baskets) == ["BOOK0012+PEN0001", "BOOK0012"]
    assert baskets.report.revenue == 168.45


def test_amazon_personalize_interactions(read, contents):
    """docs.aws.amazon.com, item interactions of the e-commerce domain: events, and no order id."""
    baskets = read("""
        USER_ID,ITEM_ID,EVENT_TYPE,EVENT_VALUE,TIMESTAMP
        196,242,View,,1741964000
        196,302,View,,1741964100
        186,377,View,,1741964200
        196,242,Purchase,15,1741964900
        196,51,Purchase,13,1741964900
        186,377,Purchase,10,1742064900
        """)
    assert contents(baskets) == ["242+51", "377"]
    assert contents(baskets.views) == ["242+302", "377"]


def test_lightspeed_restaurant_sales(read, contents):
    """api-portal.lsk.lightspeed.app, sales: `unitCostPrice` is what the restaurant paid."""

    def sale(number, *lines):
        rows = [
            {
                "id": f"S{number}.{n}",
                "totalNetAmountWithTax": total,
                "unitCostPrice": "1.00",
                "menuListPrice": total,
            }
            | {"sku": sku, "name": f"Dish {sku}", "quantity": "1.000"}
            for n, (sku, total) in enumerate(lines)
        ]
        ids = {
            "accountReference": f"ref{number}",
            "accountFiscId": f"A1.{number}",
            "receiptId": f"R1.{number}",
        }
        return ids | {"timeClosed": "2025-03-14T19:00:00Z", "salesLines": rows}

    baskets = read(json.dumps({"sales": [sale(1, ("P1", "9.50"), ("D2", "3.00")), sale(2, ("P1", "9.50"))]}))
    assert contents(baskets) == ["D2+P1", "P1"]
    assert baskets.orders["time"].count() == 2
    assert (baskets.report.revenue, baskets.catalogue["price"][0]) == (22, 9.5)


def test_best_buy_marketplace_orders(read, contents):
    """The order lines of Best Buy's marketplace API, as docs.rs/bestbuy lists them."""

    def line(sku, state="SHIPPED"):
        ids = {
            "offer_id": ord(sku),
            "offer_sku": f"own-{sku}",
            "product_sku": sku,
            "product_title": f"Thing {sku}",
        }
        money = {"price": 8.0, "price_unit": 4.0, "quantity": 2, "shipping_price": 3.0, "total_price": 11.0}
        return (
            ids | money | {"order_line_state": state, "can_refund": True, "refunds": [], "cancelations": []}
        )

    orders = [
        {"order_id": "1-A", "order_lines": [line("A"), line("B"), line("C", "CANCELED")]},
        {"order_id": "2-A", "order_lines": [line("A"), line("B", "REFUSED")]},
    ]
    baskets = read(json.dumps({"orders": orders, "total_count": 2}))
    assert contents(baskets) == ["A+B", "A"]
    assert baskets.report.revenue == 24


def test_oracle_retail_order_lines(read, contents):
    """The OrderLine schema of Oracle Retail's order API."""

    def line(number, item, status="SHIPPED"):
        return {
            "lineId": str(number), "itemId": item, "itemDescription": f"Thing {item}", "quantity": 2,
            "unitPrice": 2.5, "lineTotal": 5.0, "status": status, "fulfillmentType": "DELIVERY",
        }  # fmt: skip

    orders = [
        {"orderId": "o1", "lines": [line(1, "100"), line(2, "200")]},
        {"orderId": "o2", "lines": [line(1, "100", "CANCELLED"), line(2, "300")]},
    ]
    baskets = read("\n".join(map(json.dumps, orders)))
    assert contents(baskets) == ["100+200", "300"]
    assert baskets.report.revenue == 15
