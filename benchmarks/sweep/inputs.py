"""A shop's files at one size. They are made on first use, by a process of their own."""

import gzip
import json
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import basket
from benchmarks.sweep import invented

SIZES = {"warm-up": 0.2, "small": 1, "large": 10}
QUESTIONS = 200
RATING_METHODS = ("als", "item_cosine")
PLATFORMS = ("shopify", "woocommerce", "magento")
_JOB = """
model = "out/model"
source = { database = "sqlite:///orders.db", query = "SELECT * FROM lines" }
report = { output = "out/report.html" }
export = [{ output = "out/tables" }]
"""


class Question(NamedTuple):
    """What a visitor asks about: a product, a cart of five, and a customer."""

    item: str
    cart: list[str]
    customer: str


class Inputs(NamedTuple):
    root: Path
    shop: str
    size: str

    @property
    def folder(self) -> Path:
        return self.root / self.shop / self.size

    @property
    def shape(self) -> invented.Shape:
        return invented.SHAPES[self.shop].times(SIZES[self.size])

    def file(self, name: str) -> Path:
        if not (self.folder / name).exists():
            subprocess.run([sys.executable, "-m", __name__, self.root, self.shop, name], check=True)
        return self.folder / name

    def output(self, name: str) -> Path:
        (self.folder / "out").mkdir(parents=True, exist_ok=True)
        return self.folder / "out" / name

    def lines(self) -> pl.DataFrame:
        return pl.read_parquet(self.file("orders.parquet"))

    def baskets(self) -> "basket.Baskets":
        return pickle.loads(self.file("baskets.pickle").read_bytes())

    def lists(self) -> list[list[str]]:
        return pickle.loads(self.file("lists.pickle").read_bytes())

    def model(self, name: str = "model") -> "basket.Model":
        return basket.load(self.file(name)).warm()

    def questions(self) -> list[Question]:
        return [Question(*each) for each in json.loads(self.file("questions.json").read_text())]


def _write_orders(shop: Inputs) -> None:
    lines, folder = invented.order_lines(shop.shape), shop.folder
    lines.write_parquet(folder / "orders.parquet")
    lines.write_csv(folder / "orders.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    baskets = basket.read(folder / "orders.csv")
    (folder / "baskets.pickle").write_bytes(pickle.dumps(baskets))
    (folder / "lists.pickle").write_bytes(pickle.dumps(baskets.to_lists()))
    draw, items = random.Random(0), baskets.catalogue["item"].to_list()
    customers = lines["customer_id"].unique(maintain_order=True).to_list()
    questions = [
        Question(draw.choice(items), draw.sample(items, 5), draw.choice(customers)) for _ in range(QUESTIONS)
    ]
    (folder / "questions.json").write_text(json.dumps(questions))


def _write_other_forms(shop: Inputs) -> None:
    lines, folder = shop.lines(), shop.folder
    products = invented.products(shop.shape)
    products.write_csv(folder / "products.csv")
    products.select("sku", stock=pl.row_index() % 9, price="unit_price").write_csv(folder / "stock.csv")
    lines.select("order_id", "sku").write_csv(folder / "bare.csv")
    lines.write_ndjson(folder / "orders.jsonl")
    (folder / "orders.csv.gz").write_bytes(gzip.compress(shop.file("orders.csv").read_bytes(), 1))
    european = lines.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")
    (folder / "european.csv").write_text(european.replace("goods", "Güter"), encoding="cp1252")
    orders = lines.group_by("order_id", "order_date", "customer_id", maintain_order=True)
    orders.agg(line_items=pl.struct("sku", "quantity", "unit_price")).write_json(folder / "nested.json")
    packed = pl.format("{}x {}", "quantity", "sku").str.join("|")
    orders.agg(items=packed).write_csv(folder / "packed.csv")
    (folder / "lists.csv").write_text("".join(",".join(items) + "\n" for items in shop.lists()))
    kind = pl.when(pl.row_index() % 3 == 0).then(pl.lit("purchase")).otherwise(pl.lit("view"))
    events = lines.select(
        "customer_id", "sku", event_time="order_date", session_id="order_id", event_type=kind
    )
    events.write_csv(folder / "events.csv")


def _write_slow_forms(shop: Inputs) -> None:
    lines = shop.lines()
    lines.write_excel(shop.folder / "orders.xlsx")
    cells = basket.to_sparse(shop.baskets()).toarray().astype("int8")
    names = shop.baskets().catalogue["item"].to_list()
    pl.DataFrame(cells, names, orient="row").write_csv(shop.folder / "one_hot.csv")
    with closing(sqlite3.connect(shop.folder / "orders.db")) as database, database:
        database.execute(f"CREATE TABLE lines ({', '.join(lines.columns)})")
        rows = lines.cast({"order_date": pl.String}).iter_rows()
        database.executemany(f"INSERT INTO lines VALUES ({', '.join('?' * lines.width)})", rows)
    (shop.folder / "job.toml").write_text(_JOB)


def _write_rules(shop: Inputs) -> None:
    """One rule for each order line, so that this input too grows tenfold."""
    rules = basket.association_rules(shop.baskets(), min_count=2, max_len=3)
    rules = rules.sample(shop.shape.lines, with_replacement=rules.height < shop.shape.lines, seed=0)
    (shop.folder / "rules.pickle").write_bytes(pickle.dumps(rules))
    basket.write_table(rules, shop.folder / "rules.csv")


def _write_ratings(shop: Inputs) -> None:
    invented.ratings(shop.lines()).write_csv(shop.folder / "ratings.csv")


def _write_product_exports(shop: Inputs) -> None:
    for platform in PLATFORMS:
        invented.product_export(shop.shape, platform).write_csv(shop.folder / f"{platform}.csv")


def _write_shop_model(shop: Inputs) -> None:
    """With costs, links and pictures."""
    catalogue = shop.file("shopify.csv")
    basket.build(shop.file("orders.csv"), shop.folder / "shop-model", catalogue=catalogue, tune=False)


def _write_experiment(shop: Inputs) -> None:
    """It is running. Each order has a visitor of its own, who was shown a list for each line."""
    from basket.experiments import lifecycle
    from basket.experiments.events import Event, EventRows
    from basket.experiments.state import DAY, Experiment, now
    from basket.experiments.store import EventStore

    folder, started = shutil.copytree(shop.file("model"), shop.folder / "experiment-model"), now() - DAY
    state, rows, events = lifecycle.start(folder, Experiment(started=started, holdout=0.2)), EventRows(), []
    orders = shop.lines().group_by("order_id").agg("sku", pl.col("unit_price").sum())
    for order, items, money in orders.iter_rows():
        rows.add_exposure(state, order, started)
        events += [Event("shown", order, item, "product") for item in items]
        events.append(Event("purchase", order, order=order, revenue=money))
    rows.add_events(state, events, now(), keyed=True)
    with EventStore(folder, None) as store:
        store.write(rows)


def _build(source: str, name: str, **options: Any) -> Any:
    return lambda shop: basket.build(shop.file(source), shop.folder / name, **options)


_OTHER_FORMS = (
    "products.csv stock.csv bare.csv orders.jsonl orders.csv.gz european.csv nested.json packed.csv"
)
_MAKERS = {
    "orders.parquet orders.csv baskets.pickle lists.pickle questions.json": _write_orders,
    f"{_OTHER_FORMS} lists.csv events.csv": _write_other_forms,
    "orders.xlsx one_hot.csv job.toml": _write_slow_forms,
    "rules.pickle rules.csv": _write_rules,
    "ratings.csv": _write_ratings,
    "promotions.csv": lambda shop: invented.promotions(shop.shape).write_csv(shop.folder / "promotions.csv"),
    "model": _build("orders.csv", "model"),
    " ".join(f"{platform}.csv" for platform in PLATFORMS): _write_product_exports,
    "shop-model": _write_shop_model,
    "experiment-model": _write_experiment,
    "views-model": _build("events.csv", "views-model", tune=False),
    "ratings-model": _build("ratings.csv", "ratings-model", methods=RATING_METHODS, tune=False),
}

if __name__ == "__main__":
    from benchmarks.sweep import inputs  # under its own name, by which `file` starts it

    root, shop_name, wanted = sys.argv[1:]
    for size in SIZES:
        each = inputs.Inputs(Path(root), shop_name, size)
        each.folder.mkdir(parents=True, exist_ok=True)
        next(make for names, make in _MAKERS.items() if wanted in names.split())(each)
