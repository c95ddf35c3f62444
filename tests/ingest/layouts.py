"""Known orders, written as an export in a random layout."""

import csv
import random
from datetime import datetime, timedelta
from typing import NamedTuple

WORDS = [
    "kale",
    "tofu",
    "miso",
    "quince",
    "lentils",
    "radish",
    "cider",
    "feta",
    "leeks",
    "plums",
    "honey",
    "oats",
    "rye",
    "figs",
    "cocoa",
    "basil",
]
KINDS = ["fresh", "dried", "smoked"]
FIELDS = ["order", "time", "customer", "item", "name", "quantity", "price", "total"]
HEADERS = {
    "en": "Order ID,Order Date,Customer ID,SKU,Product Name,Quantity,Unit Price,Line Total",
    "terse": "bill_no,dt,member,prod_code,descr,qty,price,amount",
    "de": "Belegnummer,Datum,Kunde,Artikelnummer,Bezeichnung,Menge,Einzelpreis,Gesamtpreis",
    "es": "Pedido,Fecha,Cliente,Código del producto,Producto,Cantidad,Precio,Importe",
    "id": "No Transaksi,Tanggal,Pelanggan,Kode Barang,Nama Barang,Jumlah,Harga,Total",
    "unknown": "tellimus,kuupaev,ostja,tootekood,nimetus,kogus,hind,kokku",
    "none": None,
}
# A distracting column -> its header in English, and in a language that the reader lacks.
DISTRACTORS = {
    "line id": ("id", "rida"),
    "line number": ("line_no", "jrk"),
    "staff": ("staff_id", "myyja"),
    "payment": ("payment_method", "makse"),
    "category": ("category", "ryhm"),
    "order total": ("order_total", "arve_kokku"),
    "weekday": ("weekday", "nadalapaev"),
    "shipped": ("ship_date", "tarne"),
    "flag": ("promo_yn", "soodus"),
    "weight": ("weight", "kaal"),
    "year": ("year", "aasta"),
    "town": ("town", "linn"),
}
DATES = ["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%Y-%m-%d", "%y/%m/%d %H:%M"]


class Export(NamedTuple):
    baskets: list[list[int]]
    codes: list[str]
    names: list[str]
    revenue: float
    layout: dict

    def is_read_as(self, baskets):
        """Items may go by their codes or by their names."""
        found = sorted(map(sorted, baskets.to_lists()))
        return any(
            found == sorted(sorted({ids[n] for n in basket}) for basket in self.baskets)
            for ids in (self.codes, self.names)
        )


def write_export(seed, folder):
    rng = random.Random(seed)
    names = rng.sample([f"{kind} {word}" for word in WORDS for kind in KINDS], rng.randint(8, 40))
    code = rng.choice(["{}", "SKU-{}", "A{}X"])
    codes = [code.format(n) for n in rng.sample(range(1000, 9999), len(names))]
    prices = [rng.randint(50, 2000) / 100 for _ in names]
    fields = ["order", *rng.choice([["item"], ["name"], ["item", "name"]])]
    fields += [field for field in ("time", "customer", "quantity", "price") if rng.random() < 0.7]
    fields += ["total"] * ("quantity" in fields and rng.random() < 0.4)
    fields += rng.sample(sorted(DISTRACTORS), rng.randint(0, 4))
    if rng.random() < 0.5:
        rng.shuffle(fields)
    files = rng.choice(["one", "one", "one", "cut", "overlapping", "appended", "stores"])
    language, is_shuffled = rng.choice(sorted(HEADERS)), files == "one" and rng.random() < 0.15
    label, first = rng.choice(["{}", "INV-{:06d}", "#{}"]), rng.choice([1, 1001, 536365])
    stores = [_orders(rng, names, prices, first, store) for store in "NS"[: 1 + (files == "stores")]]
    lines = [
        [line | {"order": label.format(line["order"])} for order in own for line in order] for own in stores
    ]
    if is_shuffled:
        rng.shuffle(lines[0])
    elif files == "appended":
        lines = [lines[0] * 2]
    elif files in ("cut", "overlapping"):
        cut = len(lines[0]) // 2
        starts = [n for n, line in enumerate(lines[0]) if line["line number"] == 1]
        end, start = (min(n for n in starts if n >= at) for at in (cut, cut // 2))
        lines = [lines[0][:cut], lines[0][cut:]] if files == "cut" else [lines[0][:end], lines[0][start:]]
    style, typos = None, rng.choice([0, 0, 2])
    for number, own in enumerate(lines):
        if style is None or files == "stores":
            style = rng.choice(DATES), *rng.choice([(",", "."), (";", ","), ("\t", ".")])
        rows = [[_cell(line, field, codes, *style) for field in fields] for line in own]
        for row in rng.sample(rows, typos) if "time" in fields else ():
            row[fields.index("time")] = rng.choice(["{}q", "?{}", "n/a"]).format(row[fields.index("time")])
        with (folder / f"{number}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=style[1]).writerows([*_header(language, fields), *rows])
    orders = [order for own in stores for order in own]
    units = (lambda line: line["quantity"]) if "quantity" in fields else (lambda line: 1)
    return Export(
        [[line["item"] for line in order] for order in orders],
        codes,
        names,
        sum(units(line) * line["price"] for order in orders for line in order),
        {"fields": fields, "files": files, "language": language, "shuffled": is_shuffled, "typos": typos},
    )


def _orders(rng, names, prices, first, store):
    time, orders, lines = datetime(2025, rng.randint(1, 6), rng.randint(1, 28), 9), [], 0
    weights = [1 / (n + 2) for n in range(len(names))]
    pace, customers = rng.choice([30, 300, 2000]), rng.randint(10, 80)
    for number in range(first, first + rng.randint(25, 120)):
        time += timedelta(minutes=rng.randint(1, pace))
        items = list(dict.fromkeys(rng.choices(range(len(names)), weights, k=rng.randint(1, 6))))
        customer = rng.randrange(customers)
        head = {
            "order": number,
            "time": time,
            "customer": f"{store}{4000 + customer}",
            "staff": rng.randint(11, 15),
            "payment": rng.choice(["card", "cash", "voucher"]),
            "weekday": f"{time:%A}",
            "shipped": time + timedelta(days=rng.randint(1, 4)),
            "year": time.year,
            "town": ["Tartu", "Narva", "Viljandi", "Rakvere"][customer % 4],
        }
        order = []
        for n, item in enumerate(items, 1):
            quantity, lines = rng.choice([1, 1, 1, 2, 3, 6]), lines + 1
            order.append(
                head
                | {"item": item, "name": names[item], "quantity": quantity, "price": prices[item]}
                | {"total": quantity * prices[item], "line id": 70_000 + lines, "line number": n}
                | {
                    "category": names[item].split()[0],
                    "flag": rng.choice("YNN"),
                    "weight": 100 + 50 * (item % 7),
                }
            )
        total = sum(line["total"] for line in order)
        orders.append([line | {"order total": total} for line in order])
    return orders


def _cell(line, field, codes, dates, separator, decimal):
    value = line[field]
    if isinstance(value, datetime):
        return f"{value:{dates}}"
    if isinstance(value, float):
        return f"{value:.2f}".replace(".", decimal)
    return codes[value] if field == "item" else value


def _header(language, fields):
    if HEADERS[language] is None:
        return []
    names = dict(zip(FIELDS, HEADERS[language].split(","), strict=True))
    names |= {field: spellings[language not in ("en", "terse")] for field, spellings in DISTRACTORS.items()}
    return [[names[field] for field in fields]]
