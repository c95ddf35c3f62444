from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from basket.cli.output import progress, say
from basket.errors import SettingError, unknown
from basket.settings.lookup import Filters

Format = Literal["csv", "parquet", "json", "jsonl", "pmml", "elasticsearch"]

_USUAL_TABLES = ("rules", "itemsets", "catalogue", "also-bought", "bought-together")
_TAKE_USING = ("also-bought", "for-customer")


def export(
    folder: Path,
    /,
    *tables: str,
    output: Annotated[Path, Parameter(name=["--output", "-o", "--out"])],
    format: Format | None = None,
    k: Annotated[int | None, Parameter(name=["-k", "--k"])] = None,
    using: str | None = None,
    reasons: Annotated[bool, Parameter(negative=())] = False,
    index: str = "basket-{table}",
    merchandising: bool = True,
    filters: Annotated[Filters, Parameter(name="*", group="Filters")] = Filters(),
) -> None:
    """Write a model's tables to files.

    Parameters
    ----------
    folder
        The model folder.
    tables
        Any of rules, itemsets, catalogue, also-bought, bought-together, alternatives, for-customer and
        buy-again. By default the first five for a folder, and for a file the one that it is named after.
    output
        A .csv, .parquet, .json or .jsonl file for one table, or a folder for any number.
    format
        For a folder; csv by default. `elasticsearch` writes lists as the body of a bulk request, and
        `pmml` is for rules and itemsets.
    k
        Recommendations for each item or customer; 10, or 2 for bought-together.
    using
        The method of also-bought and for-customer, such as jlh or rules.
    reasons
        Add each recommendation's reason, which holds sales counts.
    index
        The Elasticsearch index to fill.
    merchandising
        Apply the folder's stock, prices, blocks and pins.
    """
    from basket.exports import write_bulk, write_table
    from basket.exports.model_tables import keys_of, model_table
    from basket.model import Model, load, store

    if output.resolve().is_relative_to(folder.resolve()):
        raise SettingError(
            f"{output} is inside the model folder, which holds nothing else; give another place."
        )
    paths = _plan([name.lower().replace("_", "-") for name in tables], output, format)
    _check_options(list(paths), using, shaped=k is not None or reasons or filters != Filters())
    model = load(folder) if merchandising else Model(store.open_version(folder))
    for name, path in paths.items():
        with progress(f"Exporting {name}"):
            method = using if name in _TAKE_USING else None
            table = model_table(model, name, k, using=method, reasons=reasons, **filters.options())
            if format == "elasticsearch":
                write_bulk(
                    table, path, keys=keys_of(model, name, table), index=index.replace("{table}", name)
                )
            else:
                write_table(table, path)
        say(f"Wrote {table.height:,} rows of {name} to {path}.")


def _plan(tables: list[str], output: Path, format: str | None) -> dict[str, Path]:
    """Table -> its file."""
    from basket.exports.model_tables import PER_CUSTOMER, PER_ITEM, TABLES

    is_file = not output.is_dir() and output.suffix[1:].isalpha()
    by_name = output.suffix[1:].lower().replace("ndjson", "jsonl") if is_file else "csv"
    format = format or by_name
    fitting = {"pmml": ("rules", "itemsets"), "elasticsearch": PER_ITEM + PER_CUSTOMER}.get(format, TABLES)
    for name in tables:
        if name not in TABLES:
            raise unknown("table", name, TABLES)
        if name not in fitting:
            raise SettingError(f"The format {format} is for {', '.join(fitting)}; export {name} in another.")
    usual = [name for name in _USUAL_TABLES if name in fitting]
    if not is_file:
        suffix = "ndjson" if format == "elasticsearch" else format
        return {name: output / f"{name}.{suffix}" for name in tables or usual}
    if len(tables) > 1:
        raise SettingError(f"{output} is one file, for {len(tables)} tables; give a folder.")
    if format not in (by_name, "elasticsearch"):
        raise SettingError(f"The name {output} does not fit --format {format}; change one of them.")
    named = [name for name in fitting if name in output.stem.lower().replace("_", "-")]
    return {(tables or named or usual)[0]: output}


def _check_options(tables: list[str], using: str | None, shaped: bool) -> None:
    from basket.exports.model_tables import MINED

    if using and not set(tables) & set(_TAKE_USING):
        raise SettingError("--using is for also-bought and for-customer; name one of them, or leave it out.")
    if shaped and set(tables) <= set(MINED):
        raise SettingError(
            f"-k, --reasons and filters are for recommendations, not {tables[0]}; leave them out."
        )
