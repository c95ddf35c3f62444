"""The arguments and groups of flags that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.settings.lookup import Filters
from basket.settings.reading import ReadSettings

K = Parameter(name=["-k", "--k"])
MINING = Parameter(name="*", group="Mining")
BUILDING = Parameter(name="*", group="Building")
DECIDING = Parameter(name="*", group="Deciding")

Orders = Annotated[Path, Parameter(required=True, help="The order exports, or a folder of them.")]
Folder = Annotated[Path, Parameter(help="The model folder that `basket build` wrote.")]
Level = Annotated[str, Parameter(help="What counts as an item: item, or a level such as category or brand.")]
GivenRules = Annotated[Path | None, Parameter(help="A saved table of rules to compare, in place of mining.")]
Reading = Annotated[ReadSettings, Parameter(name="*", group="Reading")]
Filtering = Annotated[Filters, Parameter(name="*", group="Filters")]
