import pytest

from basket.errors import InputError
from basket.ingest import lexicon

ROWS = "1,2025-03-13,c1,A,Apple,2,1.50\n1,2025-03-13,c1,B,Bread,1,3.00\n2,2025-03-14,c2,A,Apple,1,1.50\n"
ROLES = ["order", "time", "customer", "item", "name", "quantity", "price"]


@pytest.mark.parametrize(
    "header",
    [
        "Receipt No.,Sold At,Member ID,PLU,Item Description,Units Sold,Price Each",
        "orderNumber,createdAt,customerEmail,productCode,productTitle,qty,unitPrice (EUR)",
        "Belegnummer,Belegdatum,Kd-Nr,Art.-Nr.,Bezeichnung,Anzahl,Einzelpreis",
        "N° de commande,Date de la commande,Code client,Référence,Libellé,Qté,Prix unitaire TTC",
        "Nº de pedido,Fecha,ID de cliente,Código del producto,Descripción,Cantidad,Precio unitario",
        "Numero ordine,Data ordine,Codice cliente,Codice articolo,Descrizione,Quantità,Prezzo",
        "Número do pedido,Data,Cliente,Código do produto,Nome do produto,Quantidade,Preço unitário",
        "Bestelnummer,Besteldatum,Klantnummer,Artikelcode,Omschrijving,Aantal,Stukprijs",
        "Ordernummer,Orderdatum,Kundnummer,Artikelnummer,Benämning,Antal,Pris",
        "Tilausnumero,Päivämäärä,Asiakasnumero,Tuotekoodi,Tuotteen nimi,Määrä,Yksikköhinta",
        "Numer zamówienia,Data zamówienia,ID klienta,Kod produktu,Nazwa produktu,Ilość,Cena",
        "Číslo objednávky,Datum,Zákazník,Kód zboží,Název,Množství,Jednotková cena",
        "Sipariş No,Sipariş Tarihi,Müşteri,Ürün Kodu,Ürün Adı,Adet,Birim Fiyat",
        "Номер заказа,Дата,Клиент,Артикул,Наименование,Кол-во,Цена",
        "注文番号,注文日時,会員ID,商品コード,商品名,数量,単価（税込）",
        "订单编号,下单时间,会员号,商品编码,商品名称,购买数量,单价",
    ],
)
def test_headers_in_many_languages(read, header):
    columns = read(f"{header}\n{ROWS}").report.columns
    assert columns == dict(zip(ROLES, header.split(","), strict=True))


def test_patterns_use_only_concepts_that_have_words():
    concepts = set().union(*lexicon.header_words().values())
    patterns = [pattern for role in lexicon.load("roles.toml").values() for pattern in role]
    assert {word.rstrip("?") for pattern in patterns for word in pattern.split()} - {"|"} <= concepts


@pytest.mark.parametrize("header", ["", "aa,bb,cc,dd,ee,ff,gg\n"])
def test_values_alone_tell_the_roles(read, contents, header):
    baskets = read(
        header
        + "501,1001,X10,Green tea,1,2.50,2025-03-13\n502,1001,X11,Blue mug,2,9.00,2025-03-13\n"
        + "503,1002,X10,Green tea,1,2.50,2025-03-13\n504,1003,X12,Oak tray,1,4.25,2025-03-14\n"
        + "505,1003,X11,Blue mug,1,9.00,2025-03-14\n506,1003,X10,Green tea,3,2.50,2025-03-14\n"
    )
    assert contents(baskets) == ["X10+X11", "X10", "X10+X11+X12"]
    assert baskets.catalogue["name"][0] == "Green tea"
    assert baskets.orders["time"].count() == 3
    assert baskets.report.revenue == 43.75
    assert "--order" in " ".join(baskets.report.notes)


def test_a_line_id_is_neither_order_nor_item(read, contents):
    rows = "".join(f"{n},{n + 70},{n // 2},{'ABC'[n % 3]}\n" for n in range(6))
    assert contents(read("transaction_id,item_id,kvittun,product\n" + rows)) == ["A+B", "A+C", "B+C"]


def test_two_likely_order_columns_are_refused_unless_they_agree(read, contents):
    disagreeing = "order_no,ticket_no,sku\n1,7,A\n1,8,B\n2,8,C\n2,9,A\n3,9,B\n"
    with pytest.raises(InputError, match=r"order_no and ticket_no.*--order"):
        read(disagreeing)
    assert contents(read(disagreeing, order="Ticket No")) == ["A", "B+C", "A+B"]
    assert contents(read("order_no,ticket_no,sku\n1,7,A\n1,7,B\n2,8,C\n")) == ["A+B", "C"]


@pytest.mark.parametrize(
    "text",
    [
        "Order ID,Name,Items,Total\n1,Ann Lee,2,9.50\n2,Bo Chan,1,3.00\n3,Ann Lee,2,4.00\n",
        "Date,Customer,Amount\n2025-01-01,c1,9.50\n2025-01-01,c1,3.00\n2025-01-02,c2,4.00\n",
        "id,email,city\n1,a@example.invalid,Rome\n2,b@example.invalid,Oslo\n3,c@example.invalid,Rome\n",
    ],
)
def test_a_file_without_products_is_refused(read, text):
    with pytest.raises(InputError, match=r"no column of products.*--item"):
        read(text)


def test_a_list_of_products_is_no_list_of_orders(read):
    with pytest.raises(InputError, match=r"no column of orders.*--order"):
        read("sku,name,price\nA,Apple,1.50\nB,Bread,3.00\nC,Cheese,4.00\n")


@pytest.mark.parametrize(
    ("scope", "values"),
    [("store", ["N", "S"]), ("Register", ["1", "2"]), ("date", ["2025-01-13", "2025-01-14"])],
)
@pytest.mark.parametrize("by_number", [False, True])
def test_order_numbers_that_restart(read, contents, scope, values, by_number):
    rows = [
        (1, values[0], "A"),
        (1, values[0], "B"),
        (2, values[0], "A"),
        (1, values[1], "C"),
        (1, values[1], "D"),
        (2, values[1], "B"),
    ]
    text = f"receipt,{scope},sku\n" + "".join(
        "{},{},{}\n".format(*row) for row in (sorted(rows) if by_number else rows)
    )
    baskets = read(text)
    assert sorted(contents(baskets)) == ["A", "A+B", "B", "C+D"]
    assert baskets.orders["order"].n_unique() == 4
    assert "restart" in baskets.report.notes[0]
    assert len(read(text, order="receipt")) == 2
    assert len(read(text, order=[scope, "receipt"])) == 4


def test_one_customers_order_from_two_stores_or_past_midnight_stays_whole(read, contents):
    text = """
        order,customer,store,time,sku
        1,c1,N,2025-01-13 23:59,A
        1,c1,S,2025-01-14 00:01,B
        2,c2,N,2025-01-14 09:00,A
        """
    assert contents(read(text)) == ["A+B", "A"]


def test_without_an_order_a_basket_is_a_customers_day(read, contents):
    baskets = read("""
        customer,time,product
        c1,2025-01-13 09:00,tea
        ,2025-01-13 10:00,tea
        ,2025-01-13 10:00,jam
        ,2025-01-13 11:00,egg
        c1,2025-01-13 17:00,mug
        c1,2025-01-14 09:00,jam
        """)
    assert contents(baskets) == ["mug+tea", "jam+tea", "egg", "jam"]
    assert "one customer bought on one day" in baskets.report.notes[0]


@pytest.mark.parametrize("header", ["Price", "Amount"])
@pytest.mark.parametrize("values", [(2, 2, 5), (2, 6, 10)])
def test_a_unit_price_is_told_from_a_line_total(read, header, values):
    baskets = read(f"order,sku,qty,{header}\n" + "1,A,1,{}.00\n2,A,3,{}.00\n2,B,2,{}.00\n".format(*values))
    assert baskets.catalogue.select("price", "revenue").rows() == [(2, 8), (5, 10)]


def test_an_orders_total_is_no_money_of_its_lines(read):
    assert read("order,sku,Total\n1,A,5.00\n1,B,5.00\n2,A,9.00\n2,C,9.00\n3,A,2.00\n").report.revenue is None


def test_codes_that_start_late_are_used(read):
    baskets = read(
        "order,sku,item\n" + "".join(f"{n // 2},,Thing {n % 3}\n" for n in range(4000)) + "x,T9,Tea\n"
    )
    assert set(baskets.catalogue["item"]) == {"Thing 0", "Thing 1", "Thing 2", "T9"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("T1,milk,bread\nT2,milk\nT3,jam,bread,milk\n", ["bread+milk", "milk", "bread+jam+milk"]),
        ("a,b\na,b\na,b\nc,d\n", ["a+b", "a+b", "a+b", "c+d"]),
        ("x,y\nx,y\ny,t\n", ["x+y", "x+y", "t+y"]),
        ("1,2,3\n1,2,4\n2,3,4\n2,3,5\n", ["1+2+3", "1+2+4", "2+3+4", "2+3+5"]),
        ("book,ticket,pen\npen,ink\nink\n", ["book+pen+ticket", "ink+pen", "ink"]),
        ("7,milk\n8,jam\n7,tea\n9,milk\n8,milk\n", ["milk+tea", "jam+milk", "milk"]),
        (",0,1,2\n0,milk,jam,\n1,jam,tea,milk\n2,tea,,\n", ["jam+milk", "jam+milk+tea", "tea"]),
        ("3 5 1:30:1 3 26\n3 5 -1 4 -1 -2\n", ["1+3+5", "3+4+5"]),
        (",milk,jam,\n0,True,False,\n1,True,True,\n2,False,True,\n", ["milk", "jam+milk", "jam"]),
        ("order,sku\n12,A\n１２,７\n", ["7+A"]),
        ("TID,Items\n1,milk,bread\n2,milk\n3,jam,bread,milk\n", ["bread+milk", "milk", "bread+jam+milk"]),
        ('"milk,bread"\n"bread,jam"\nmilk\n', ["bread+milk", "bread+jam", "milk"]),
        ("milk bread\nbread jam tea\nmilk\n", ["bread+milk", "bread+jam+tea", "milk"]),
        ("milk,bread\nbread,jam\nmilk,jam\n", ["bread+milk", "bread+jam", "jam+milk"]),
        ("0,1,2\nmilk,bread,\nbread,jam,tea\nmilk,,\n", ["bread+milk", "bread+jam+tea", "milk"]),
        ("Item(s),Item 1,Item 2\n2,milk,bread\n1,jam,\n", ["bread+milk", "jam"]),
        ('order,products\n1,"Mug, blue x 2; Tea x 1"\n2,Tea x 3\n', ["Mug, blue+Tea", "Tea"]),
        ('order,items\n1,"2 x Mug, blue, 1 x Tea"\n2,1 x Tea\n', ["Mug, blue+Tea", "Tea"]),
        ("order,sku,qty\n1,A|B,1|0\n2,B|C|A,1|2|1\n", ["A", "A+B+C"]),
        ('order,product\n1,"Mug, blue"\n2,"Mug, red"\n3,Tea\n', ["Mug, blue", "Mug, red", "Tea"]),
        (
            "order,line_item_1,line_item_2\n1,sku:A|quantity:1,sku:B|quantity:2\n2,sku:A|quantity:1,\n",
            ["A+B", "A"],
        ),
        ("order,milk,jam,tea\n7,2,0,1\n8,0,3,0\n9,1,0,0\nTotal,3,3,1\n", ["milk+tea", "jam", "milk"]),
    ],
)
def test_shapes(read, contents, text, expected):
    assert contents(read(text)) == expected


def test_the_shape_can_be_forced(read, contents):
    text = "1,20\n1,31\n2,20\n3,7\n3,31\n"
    assert contents(read(text)) == ["20+31", "20", "31+7"]
    assert contents(read(text, shape="baskets")) == ["1+20", "1+31", "2+20", "3+7", "3+31"]
    assert contents(read(text, order="2", item="1")) == ["1+2", "1+3", "3"]


def test_a_line_counter_is_no_item(read, contents):
    assert contents(read("order_id,order_item_id,product_id\na,1,p1\nb,1,p2\nb,2,p1\n")) == ["p1", "p1+p2"]
    assert contents(read("order,product id,product name\na,1,Tea\nb,1,Tea\nb,2,Jam\n")) == ["1", "1+2"]


def test_a_wrapped_list_of_lines(read, contents):
    lines = (
        '[{"order_id": 1, "sku": "A", "refunds": [{"id": 4}]}, {"order_id": 2, "sku": "B", "refunds": []}]'
    )
    assert contents(read(f'{{"page": 1, "data": {lines}}}')) == ["A", "B"]
