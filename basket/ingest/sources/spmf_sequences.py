"""SPMF's sequence files: `1 2 -1 3 -1 -2` is the step {1, 2} and then {3}.

A step may start with its time, as in `<7> 3 -1`.
"""

import re

import numpy as np
import polars as pl

from basket.errors import InputError
from basket.ingest.sources.dialect import item_names
from basket.ingest.sources.steps import steps_table
from basket.ingest.sources.text_file import TextFile
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings

_REMARK = r"^\s*([@#%]|$)"
_SEQUENCE = r"^\s*((<\d{1,18}>|\d+|-[12])\s+)*-[12]\s*$"


def spmf_sequences(text: TextFile, settings: ReadSettings) -> SourceTable | None:
    """None if the file holds something else."""
    # With no end marks, -1 may as well pad a basket. The names of items may fill the head.
    mark = {None: r"\s-2\s*$|^@ITEM=", "sequences": r"\s-[12]\s*$|^@ITEM="}.get(settings.shape)
    if mark is None or not re.search(mark, text.head, re.MULTILINE):
        return None
    first = re.search(r"^(?!\s*([@#%]|$)).*\n", text.head, re.MULTILINE)
    if first and not re.match(_SEQUENCE, first[0]):
        return None
    content = text.whole().read_text("utf-8").removeprefix("\ufeff")
    line = pl.col("line")
    lines = pl.DataFrame({"line": content.split("\n")}).with_row_index("number", 1)
    lines = lines.filter(~line.str.contains(_REMARK))
    wrong = lines.filter(~line.str.contains(_SEQUENCE))
    if wrong.height == lines.height:
        return None
    if wrong.height:
        raise InputError(
            f"Line {wrong['number'][0]} of {text.name} is no sequence as SPMF writes them, such as "
            "'1 2 -1 3 -1 -2'; mend it, or export the file again."
        )
    token = pl.col("token")
    tokens = lines.select(token=line.str.replace(r"(-2)?\s*$", " -2").str.extract_all(r"\S+")).explode(
        "token"
    )
    is_mark = token.str.starts_with("-")
    tokens = tokens.with_columns(
        sequence=(token == "-2").shift(fill_value=False).cum_sum(),
        step=is_mark.shift(fill_value=False).cum_sum(),
        day=token.str.extract(r"^<(\d+)>").cast(pl.Int64),
    )
    is_item = ~is_mark & pl.col("day").is_null()
    # The mark of a sequence's end is no step, unless the sequence has no other.
    is_step = ~is_mark.first() | (token.first() == "-1") | pl.col("opens").first()
    steps = (
        tokens.with_columns(opens=pl.col("sequence").is_first_distinct())
        .group_by("step", maintain_order=True)
        .agg(pl.col("sequence").first(), pl.col("day").max(), size=is_item.sum(), is_step=is_step)
        .filter("is_step")
    )
    items = tokens.filter(is_item)["token"]
    lengths, sizes = np.bincount(steps["sequence"].to_numpy()), steps["size"].to_numpy()
    given = steps["day"].filter(steps["size"] > 0)
    if 0 < given.count() < len(given):
        raise InputError(
            f"Only some steps of {text.name} have a time, such as <7>; give one to all or to none."
        )
    days = steps["day"].fill_null(strategy="forward").fill_null(0).to_numpy() if given.count() else None
    table = steps_table(text.name, lengths, sizes, items, days, item_names(content))
    return table.noting(format="SPMF", encoding=text.encoding)
