"""The study's tables and histograms as one page, which needs no script and no network."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from basket.reporting.formats.templates import template

_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "disliked": "Disliked",
    "known": "Known",
    "corrected_precision": "Corrected precision",
    "false_positive_rate": "False-positive rate",
}


def study_page(tables: Mapping[str, pl.DataFrame]) -> str:
    """`tables` is what `basket.study` returns."""
    keys = ["protocol", "experiment", "method", "measure"]
    share = pl.col("customers") / pl.col("customers").max().over(keys)
    histograms = tables["histograms"].with_columns(height=share).partition_by(keys, as_dict=True)
    sections: dict[tuple[str, str], dict[str, dict[str, Any]]] = {}
    for row in tables["statistics"].iter_rows(named=True):
        bars = histograms[tuple(row[key] for key in keys)].to_dicts()
        methods = sections.setdefault((row["protocol"], row["experiment"]), {})
        methods.setdefault(row["method"], {})[row["measure"]] = row | {"bars": bars}
    return template("study.html").render(
        titles=_TITLES,
        sections=sections,
        overlap=tables["overlap"].pivot("liked", index=["method", "other"], values="overlap"),
        errors=tables["rmse"].sort("rmse").to_dicts() if "rmse" in tables else [],
    )
