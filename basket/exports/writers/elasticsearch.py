"""Recommendation lists as the body of an Elasticsearch or OpenSearch `_bulk` request."""

import os
import re
from pathlib import Path

import polars as pl

from basket.errors import SettingError
from basket.exports.json_text import ROWS_AT_ONCE, json_text
from basket.exports.model_tables import PER_CUSTOMER, PER_ITEM, keys_of
from basket.exports.writers.base import Target
from basket.exports.writers.files import FileWriter
from basket.model import Model
from basket.model.store_files import destination
from basket.settings.exporting import Export

_INDEX_NAME = re.compile(r'(?![-_+]|\.\.?$)[^\\/*?"<>|,#:\s]+')
_LONGEST_ID = 512  # bytes; the engines refuse a whole request for one longer id


class BulkFiles(FileWriter):
    formats = ("elasticsearch",)
    tables = PER_ITEM + PER_CUSTOMER
    suffix = "ndjson"

    def places(self, export: Export, tables: list[str]) -> dict[str, Path]:
        check_index_name(export.index)
        return super().places(export, tables)

    def write(self, model: Model, target: Target, frame: pl.DataFrame, path: Path) -> None:
        index = target.export.index.replace("{table}", target.table)
        write_bulk(frame, path, keys=keys_of(model, target.table), index=index)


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
