"""The report as one HTML file that needs nothing else.

The template writes all that is read, so that a mail preview without scripts shows it too. Scripts add the
charts, the two long tables and the product view, from data that is embedded as JSON.
"""

from importlib.resources import files
from typing import Any, BinaryIO

import msgspec
import networkx as nx
import polars as pl
from markupsafe import Markup

from basket.reporting import wording
from basket.reporting.charts import charts
from basket.reporting.charts.heat_map import CATEGORIES, CLOSEST_PAIRS, HeatMap
from basket.reporting.charts.plots import POINTS
from basket.reporting.charts.product_map import ISLANDS
from basket.reporting.contents import Contents
from basket.reporting.formats.templates import template
from basket.reporting.table import Table
from basket.reporting.topics import actions, advice, overview, products

MOST_ROWS = {"rules": 15_000, "bundles": 5_000}
"""What a page holds of its long tables, to stay small enough to mail."""

_TREND_FILTERS = {
    "held": "those that held",
    "rose": "those that rose",
    "fell": "those that fell",
    "new": "new ones",
    "gone": "those that have gone",
}
_SCRIPTS = ("text.js", "search.js", "table.js", "charts.js", "products.js", "categories.js", "main.js")


def write_page(contents: Contents, file: BinaryIO) -> None:
    drawn, assets = charts(contents), files("basket.reporting") / "assets"
    if "rules" in drawn:  # the script fills it from the table
        drawn["rules"]["data"][0].update(x=[], y=[], hovertext=[])
    heat = HeatMap.of(contents.tables["categories"].rows) if drawn.pop("categories", None) else None
    page = template("page.html").render(
        **_context(contents),
        figures=drawn,
        heat=heat,
        data=_json(_data(contents) | {"figures": drawn}),
        style=Markup((assets / "report.css").read_text("utf-8")),
        script=Markup("\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)),
        plotly=Markup((files("plotly") / "package_data/plotly.min.js").read_text("utf-8")),
    )
    file.write(page.encode())


def notebook_summary(contents: Contents) -> str:
    return template("notebook.html").render(**_context(contents))


def _context(contents: Contents) -> dict[str, Any]:
    shop, tables = contents.shop, contents.tables
    return {
        "title": contents.title,
        "shop": shop,
        "period": shop.dates and wording.period(*shop.dates),
        "key_figures": overview.key_figures(shop),
        "pointers": list(overview.pointers(shop, tables)),
        "questions": actions.QUESTIONS,
        "actions": contents.actions,
        "unanswered": actions.unanswered(tables, contents.actions),
        "findings": contents.findings,
        "missions": contents.missions,
        "leads": advice.leads(shop, tables["bundles"]),
        "caveat": advice.caveat(shop),
        "tables": tables,
        "viewable": set(tables["products"].rows["code"]),
        "most": {"points": POINTS, "islands": ISLANDS, "categories": CATEGORIES, "pairs": CLOSEST_PAIRS},
        "trends": _TREND_FILTERS,
        "most_rows": MOST_ROWS,
    }


def _data(contents: Contents) -> dict[str, Any]:
    shop, tables = contents.shop, contents.tables
    listed = tables["products"].rows
    long = {name: _columns(tables[name], rows) for name, rows in MOST_ROWS.items() if tables[name]}
    bundles = contents.bundles.filter(pl.col("code").is_in(listed["code"].implode()))
    neighbours = tables["also_bought"].rows
    mentioned = [
        listed["code"],
        bundles["companions"].explode(),
        *([neighbours["other"]] if neighbours.height else []),
        *(
            tables[name].rows[column.key].head(MOST_ROWS[name]).explode()
            for name in long
            for column in tables[name].columns
            if column.kind == "products"
        ),
    ]
    named = shop.products[pl.concat(mentioned).drop_nulls().unique().sort()]
    facts = ("code", "orders", "price", "revenue", "mission")
    return {
        "orders": shop.orders,
        "currency": wording.currency_marks(shop.currency),
        "points": POINTS,
        "unit": products.counted_unit(shop),
        "first": contents.findings[0].rule["left"] if contents.findings else listed["code"].first(),
        "names": _plain(named.select("code", "id", "label", "category", "active")),
        "products": _plain(listed.select(facts)),
        "ownBundles": _plain(bundles),
        "neighbours": _neighbour_lists(neighbours),
        "tables": long,
        "graphml": "\n".join(nx.generate_graphml(contents.labelled_graph(), prettyprint=False)),
    }


def _columns(table: Table, most: int) -> dict[str, Any]:
    rows = table.rows.select(column.key for column in table.columns).head(most)
    return {"columns": [column._asdict() for column in table.columns], "rows": _plain(rows)}


def _neighbour_lists(neighbours: pl.DataFrame) -> dict[str, Any]:
    if neighbours.is_empty():
        return {}
    lists = neighbours.group_by("method", "code", maintain_order=True).agg(
        "other", "count", pl.col("total").first()
    )
    return {
        method: _plain(rows.drop("method"))
        for (method,), rows in lists.group_by("method", maintain_order=True)
    }


def _plain(frame: pl.DataFrame) -> dict[str, list[Any]]:
    """Column by column, which is far shorter than row by row."""
    number = pl.col(pl.Float64)
    short = pl.when(number.abs() < 1).then(number.round_sig_figs(4)).otherwise(number.round(2))
    return frame.with_columns(short).to_dict(as_series=False)


def _json(data: Any) -> Markup:
    """With no `<` left in it, nothing in the data can end its script element."""
    text = msgspec.json.encode(data, enc_hook=lambda number: number.item()).decode()
    return Markup(text.replace("<", "\\u003c"))
