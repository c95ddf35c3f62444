"""`basket.report`, and what it returns."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import networkx as nx
import polars as pl

from basket.errors import SettingError
from basket.guard import check_output, protect
from basket.ingest.inputs import input_files
from basket.jit.forks import needs_polars
from basket.model import Model, load
from basket.model.store_files import destination
from basket.reporting.charts import charts
from basket.reporting.contents import Contents
from basket.reporting.formats.page import notebook_summary, write_page
from basket.reporting.formats.workbook import write_workbook
from basket.settings.model_folder import is_model_folder
from basket.settings.reading import SIDE_FILES, ReadSettings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

File = str | os.PathLike[str]

TITLE = "What sells together"
_WRITERS: dict[str, Callable[[Contents, BinaryIO], None]] = {
    ".html": write_page,
    ".htm": write_page,
    ".xlsx": write_workbook,
    ".graphml": lambda contents, file: nx.write_graphml(contents.labelled_graph(), file),
}


def report(
    source: Any,
    out: File | Sequence[File] = (),
    *,
    title: str = TITLE,
    evaluation: pl.DataFrame | None = None,
    **options: Any,
) -> "ShopReport":
    """The report on a model, a model folder, or orders; saved as each file of `out`.

    From orders, a model is built first, with the `options` that `build` takes. `evaluation` is a table from
    `evaluate`, to show in place of the build's shorter comparison of methods.
    """
    paths = _paths(out)
    if paths and not is_model_folder(source):  # orders and their side files may be workbooks too
        side_files = ReadSettings.of({name: options.get(name) for name in SIDE_FILES})
        protect(input_files(source, side_files))
    for path in paths:
        check_report_name(path)
    result = ShopReport(Contents.of(_model(source, options), title, evaluation))
    for path in paths:
        result.save(path)
    return result


class ShopReport:
    """A shop's findings, tables and figures. A notebook shows it as its findings."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @cached_property
    @needs_polars
    def tables(self) -> dict[str, pl.DataFrame]:
        """The workbook's sheets, but for those that the data cannot fill."""
        return {name: self._contents.spelt_out(name).rows for name, t in self._contents.tables.items() if t}

    @cached_property
    @needs_polars
    def figures(self) -> dict[str, "Figure"]:
        """The page's figures as plotly objects."""
        from plotly.graph_objects import Figure

        return {name: Figure(figure) for name, figure in charts(self._contents).items()}

    @cached_property
    @needs_polars
    def graph(self) -> nx.Graph:
        """The product graph. Nodes are the text of ids."""
        return self._contents.labelled_graph()

    @needs_polars
    def save(self, path: File) -> None:
        """Write .html, .xlsx or .graphml. An earlier file stays until the new one is whole."""
        path = Path(path)
        check_report_name(path)
        with destination(path) as file:
            _WRITERS[path.suffix.lower()](self._contents, file)

    def __repr__(self) -> str:
        contents = self._contents
        advice = [f"{each.headline}. {each.evidence}" for each in contents.advice]
        lines = [f"{number}. {line}" for number, line in enumerate(advice, 1)]
        return "\n".join([contents.title, *(lines or [contents.tables["findings"].note])])

    def _repr_html_(self) -> str:
        return notebook_summary(self._contents)


def _paths(value: Any) -> list[Path]:
    """The file names in one value or a list of them."""
    values = value if isinstance(value, list | tuple) else [value]
    return [Path(each).expanduser() for each in values if isinstance(each, str | os.PathLike)]


def check_report_name(path: Path) -> None:
    if path.is_dir():
        raise SettingError(f"{path} is a folder; give the name of a file, such as report.html.")
    if path.suffix.lower() not in _WRITERS:
        raise SettingError(f"The name {path} tells no format; end it in .html, .xlsx or .graphml.")
    check_output(path)


def _model(source: Any, options: dict[str, Any]) -> Model:
    if not (is_model_folder(source) or isinstance(source, Model)):
        from basket.model import build

        inside = Path(source).glob("*") if isinstance(source, str | os.PathLike) else ()
        if inner := min(filter(is_model_folder, inside), default=None):
            raise SettingError(f"{source} is no model folder, but holds one; give {inner}.")
        return build(source, **options)
    if options:
        raise SettingError(f"A stored model has no use for {min(options)}; leave it out, or give the orders.")
    return source if isinstance(source, Model) else load(source)
