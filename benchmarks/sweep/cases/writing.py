"""Results as files, matrices and reports."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import basket
from benchmarks.sweep.calls import Call, file, on
from benchmarks.sweep.case import Beside, Case, floor
from benchmarks.sweep.cases.mining import ours
from benchmarks.sweep.cases.reading import encoder
from benchmarks.sweep.inputs import PLATFORMS, Inputs

Write = Callable[[pl.DataFrame, Path], Any]


def _writing(name: str, write: Write) -> Call:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        return partial(write, pickle.loads(shop.file("rules.pickle").read_bytes()), shop.output(name))

    return Call(prepare)


def _format(suffix: str, bare: Write) -> Case:
    name = f"rules.{suffix}"
    write_table = _writing(name, lambda rules, path: basket.write_table(rules, path))
    return Case(f"write-{suffix}", write_table, floor("polars writes it", _writing(name, bare)))


def _bare_csv(rules: pl.DataFrame, path: Path) -> None:
    rules.with_columns(pl.col("antecedent", "consequent").cast(pl.List(pl.String)).list.join("|")).write_csv(
        path
    )


def _read_table(path: Path) -> pl.DataFrame:
    from basket.exports import read_table

    return read_table(path)


def _report(name: str) -> Call:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        model, path = shop.model(), shop.output(name)
        return lambda: basket.report(model).save(path)

    return Call(prepare)


def _report_tables(write: Callable[[list[pl.DataFrame], Path], Any]) -> Call:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        return partial(write, list(basket.report(shop.model()).tables.values()), shop.output("tables"))

    return Call(prepare)


def _as_sheets(tables: list[pl.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"nan_inf_to_errors": True}) as workbook:
        for table in tables:
            table.write_excel(workbook)


def _as_page(tables: list[pl.DataFrame], path: Path) -> None:
    from plotly.offline import get_plotlyjs

    path.write_text(get_plotlyjs() + "".join(table.write_json() for table in tables))


def _import_file(platform: str) -> Case:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        options = {"format": platform, "catalogue": shop.file(f"{platform}.csv"), "replace_links": True}
        return partial(basket.export, shop.model("shop-model"), shop.output(f"{platform}.csv"), **options)

    return Case(f"export-{platform}", Call(prepare), _ITEM_LISTS)


def _email_feed(shop: Inputs) -> Callable[[], Any]:
    model, path = shop.model("shop-model"), shop.output("email.csv")
    return partial(basket.export, model, path, "email", shop_url="https://shop.example")


def _lists_written(table: str) -> Beside:
    def prepare(shop: Inputs) -> Callable[[], Any]:
        make, path = getattr(shop.model("shop-model"), table), shop.output("lists.csv")
        return lambda: make().write_csv(path)

    return floor(f"{table}(), written", Call(prepare))


_ITEM_LISTS = _lists_written("item_table")
_ENCODER = encoder(sparse=False)

CASES = [
    _format("csv", _bare_csv),
    _format("parquet", pl.DataFrame.write_parquet),
    _format("json", pl.DataFrame.write_json),
    _format("jsonl", pl.DataFrame.write_ndjson),
    _format("pmml", pl.DataFrame.write_ndjson),
    Case(
        "read-table",
        on(file("rules.csv"), _read_table),
        floor("polars.read_csv", on(file("rules.csv"), pl.read_csv)),
    ),
    *map(_import_file, PLATFORMS),
    Case("export-email", Call(_email_feed), _lists_written("customer_table")),
    Case("to-sparse", ours("to_sparse"), encoder(sparse=True)),
    Case("to-one-hot", ours("to_one_hot"), _ENCODER, one_hot=True),
    Case("to-one-hot-pandas", ours("to_one_hot", "pandas"), _ENCODER, one_hot=True),
    Case(
        "report-page",
        _report("report.html"),
        floor("its tables and plotly, written", _report_tables(_as_page)),
    ),
    Case(
        "report-workbook",
        _report("report.xlsx"),
        floor("polars writes its tables", _report_tables(_as_sheets)),
    ),
]
