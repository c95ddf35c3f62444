from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.flags import BUILDING, Reading
from basket.cli.output import OUTPUT, plain, progress
from basket.settings.building import BuildSettings
from basket.settings.reading import ReadSettings


def report(
    *sources: Annotated[Path, Parameter(required=True)],
    output: Annotated[tuple[Path, ...], OUTPUT, Parameter(show_default="report.html")] = (
        Path("report.html"),
    ),
    title: str = "What sells together",
    evaluation: Path | None = None,
    settings: Annotated[BuildSettings, BUILDING] = BuildSettings(),
    reading: Reading = ReadSettings(),
) -> None:
    """Write what to bundle, what to place together and how far to trust it, as one file to mail.

    Parameters
    ----------
    sources
        A model folder, or the order exports to build a model from first.
    output
        The page (.html), the workbook (.xlsx), or the product graph (.graphml).
    title
        The report's heading.
    evaluation
        A file from `basket evaluate -o`, to compare all methods and not just the build's.
    """
    from basket import reporting
    from basket.exports import read_table

    usual = ReadSettings().options() | BuildSettings().options()
    given = {
        name: value
        for name, value in (reading.options() | settings.options()).items()
        if value != usual[name]
    }
    measured = None if evaluation is None else read_table(evaluation)
    with progress("Writing the report"):
        source = sources[0] if len(sources) == 1 else list(sources)
        reporting.report(source, output, title=title, evaluation=measured, **given)
    for path in output:
        print(plain(f"Wrote {path}."))
