"""The privacy gate. Every version passes it before it is stored, and again before it is reported on.

Past the gate, the histories alone name customers (`customers.py`). The texts about the build quote nothing
of the orders (`redaction.py`), and one-off items have lost their text (`ranking/one_offs.py`).
"""

from collections import ChainMap
from dataclasses import replace

import polars as pl

from basket.methods.registry import METHODS
from basket.model.customers import with_histories
from basket.model.redaction import redacted_record, redacted_report
from basket.model.store_format import Version
from basket.ranking.info import Info
from basket.ranking.one_offs import WITHHELD, one_offs

_DECISIONS = {f"findings.{name}" for name in ("offers", "promotions", "delisting", "segment_items")}


def protected(version: Version, histories: str = "plain") -> Version:
    """The version as it may be stored under the build's setting `histories`; itself if it is so already."""
    if WITHHELD not in version.tables:
        # A stored version's other tables stay unread.
        tables = ChainMap(_withholding(version), version.tables)  # type: ignore[arg-type]
        version = replace(version, tables=tables, info=_redacted(version.info, tables[WITHHELD].height))
    return with_histories(version, histories)


def _redacted(info: Info, withheld: int) -> Info:
    changed: Info = {"report": redacted_report(info["report"])}
    if "run" in info:
        changed["run"] = redacted_record(info["run"])
    if withheld:
        changed["choices"] = [
            *info["choices"],
            f"Items with no code and fewer than {info['thresholds']['min_customers']} buyers are withheld, "
            f"as such text may name a person: {withheld:,}. A catalogue that lists them makes them public.",
        ]
    return {**info, **changed}


def _withholding(version: Version) -> dict[str, pl.DataFrame]:
    """The tables that change. A one-off keeps its code and its counts, so every figure stays true."""
    tables, codes = version.tables, one_offs(version.tables, version.info)
    catalogue = tables["catalogue"].drop("listed", strict=False)
    changed = {WITHHELD: codes.to_frame(), "catalogue": catalogue}
    if codes.is_empty():
        return changed
    is_public = ~pl.int_range(pl.len()).is_in(codes.implode())
    old = catalogue["item"].cast(pl.String)
    new = old.clone().scatter(codes, [f"(withheld {number})" for number in range(1, len(codes) + 1)])
    facts = pl.when(is_public).then(pl.exclude("item", "count", "revenue"))
    changed["catalogue"] = catalogue = catalogue.with_columns(facts, item=new)
    for method in METHODS:
        if method.tables and method.tables[0] in tables:
            changed |= method.withhold(tables, codes, new)
    if (pairs := tables.get("findings.categories")) is not None:
        public = catalogue["category"].cast(pl.String).implode()
        changed["findings.categories"] = pairs.filter(pl.col(s).is_in(public) for s in ("category", "other"))
    for name in _DECISIONS & tables.keys():
        changed[name] = tables[name].filter(
            ~pl.any_horizontal(pl.col("^(code|other)$").is_in(codes.implode()))
        )
    return changed
