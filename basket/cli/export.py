from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from basket.cli.flags import Filtering, Folder, K
from basket.cli.output import OUTPUT, progress
from basket.settings.exporting import ExportSettings
from basket.settings.lookup import Filters


@dataclass(frozen=True, kw_only=True)
class _ExportFlags(ExportSettings):
    k: Annotated[int | None, K] = None


def export(
    folder: Folder,
    /,
    *tables: str,
    output: Annotated[str, OUTPUT],
    settings: Annotated[_ExportFlags, Parameter(name="*")] = _ExportFlags(),
    filters: Filtering = Filters(),
) -> None:
    """Write a model's tables to files, a database or an object store.

    Parameters
    ----------
    tables
        Any of rules, itemsets, catalogue, email, and the lookups for an item or a customer, such as
        buy-again. By default the first three, also-bought and bought-together; for a file, the one that it is
        named after.
    output
        A .csv, .parquet, .json or .jsonl file for one table. For any number: a folder, sqlite:///FILE,
        postgresql://USER@HOST/NAME or s3://BUCKET/PREFIX.
    """
    from basket.exports import delivery

    with progress("Exporting"):
        delivery.export(folder, output, *tables, **settings.options(), **filters.options())
