"""The privacy gate. Every version passes it before it is stored, and again before it is reported on.

Past the gate, the histories alone name customers (`customers.py`). The texts about the build quote nothing
of the orders (`redaction.py`), and one-off items have lost their text (`recommenders/one_offs.py`).
"""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basket.baskets.indexes import row_numbers
from basket.model.customers import with_histories
from basket.model.redaction import redacted_record, redacted_report
from basket.model.store_format import Version
from basket.recommenders.one_offs import WITHHELD, one_offs
from basket.recommenders.tables import Rows, Tables, pack

_TABLES_OF_IDS = ("itemsets", "rules", "rules.directed")


def protected(version: Version, histories: str = "plain") -> Version:
    """The version as it may be stored under the build's setting `histories`; itself if it is so already."""
    if WITHHELD not in version.tables:
        # A stored version's other tables stay unread.
        tables = ChainMap(_withholding(version), version.tables)  # type: ignore[arg-type]
        version = replace(version, tables=tables, info=_redacted(version.info, tables[WITHHELD].height))
    return with_histories(version, histories)


def _redacted(info: Mapping[str, Any], withheld: int) -> dict[str, Any]:
    changed: dict[str, Any] = {"report": redacted_report(info["report"])}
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
    changed |= {name: _renamed(tables[name], old, new) for name in _TABLES_OF_IDS}
    if "words" in tables:
        changed |= _words_without(tables, codes)
    if (pairs := tables.get("findings.categories")) is not None:
        public = catalogue["category"].cast(pl.String).implode()
        changed["findings.categories"] = pairs.filter(pl.col(s).is_in(public) for s in ("category", "other"))
    return changed


def _renamed(table: pl.DataFrame, old: pl.Series, new: pl.Series) -> pl.DataFrame:
    """The type of a list of items is an Enum, which itself holds every id."""
    item = pl.element().cast(pl.String).replace_strict(old, new).cast(pl.Enum(new.sort()))
    return table.with_columns(pl.col(c.name).list.eval(item) for c in table if c.dtype == pl.List)


def _words_without(tables: Tables, codes: pl.Series) -> dict[str, pl.DataFrame]:
    """These items hold no word, and a word that no other item holds has no text."""
    by_item, by_word = Rows(tables, "words"), Rows(tables, "words.holders")
    is_public = np.ones(len(by_item.sizes), bool)
    is_public[codes] = False
    words = by_item.entries.filter(is_public.repeat(by_item.sizes))
    stays = is_public[by_word.entries["item"]]
    holders = np.bincount(row_numbers(by_word.sizes)[stays], minlength=len(by_word.sizes))
    text = by_word.rows["text"].set(pl.Series(holders == 0), "")
    return pack("words", by_item.sizes * is_public, words.to_dict()) | pack(
        "words.holders", holders, by_word.entries.filter(stays).to_dict(), text=text
    )
