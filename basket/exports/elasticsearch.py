"""Recommendation lists as the body of an Elasticsearch or OpenSearch `_bulk` request."""

import os
import re
from pathlib import Path

import polars as pl

from basket.errors import SettingError
from basket.exports.json_text import ROWS_AT_ONCE, json_text
from basket.model.store_files import destination

_INDEX_NAME = re.compile(r'(?![-_+]|\.\.?$)[^\\/*?"<>|,#:\s]+')
_LONGEST_ID = 512  # bytes; the engines refuse a whole request for one longer id


def check_index_name(index: str) -> None:
    if not _INDEX_NAME.fullmatch(index) or index != index.lower() or len(index.encode()) > 255:
        raise SettingError(f"An index cannot be named {index!r}; use small letters, digits and hyphens.")


def write_bulk(frame: pl.DataFrame, path: str | os.PathLike[str], *, keys: pl.Series, index: str) -> None:
    """One document for each of `keys`, with its rows of the frame, in order, as `recommendations`.

    The key is the document's `_id`, and a key with no rows gets an empty list, so that loading a later
    export replaces every list.
    """
    check_index_name(index)
    key = keys.name
    document_id = pl.col(key).cast(pl.String)
    if keys.to_frame().select((document_id.str.len_bytes() > _LONGEST_ID).any()).item():
        raise SettingError(f"A {key} id is over {_LONGEST_ID} bytes, too long for an index; shorten it.")
    lists = frame.group_by(key).agg(recommendations=pl.struct(pl.exclude(key)))
    documents = keys.to_frame().join(lists, on=key, how="left", maintain_order="left")
    documents = documents.with_columns(pl.col("recommendations").fill_null([]))
    action = pl.struct(index=pl.struct(_index=pl.lit(index), _id=document_id))
    with destination(Path(path)) as file:
        for rows in documents.iter_slices(ROWS_AT_ONCE // 10):
            lines = rows.select(
                pl.concat_str(json_text(action), json_text(pl.struct(pl.all())), separator="\n")
            )
            file.write(lines.to_series().str.join("\n").item().encode() + b"\n")
