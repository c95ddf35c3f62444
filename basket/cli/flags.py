"""The arguments and groups of flags that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from basket.settings.lookup import Filters
from basket.settings.reading import ReadSettings

K = Parameter(name=["-k", "--k"])
# Help lists a command's own group first, then Output and Reading. Building is last: few builds need it.
MINING = Parameter(name="*", group=Group("Mining", sort_key=0))
BUILDING = Parameter(name="*", group=Group("Building", sort_key=3))
DECIDING = Parameter(name="*", group=Group("Deciding", sort_key=0))

Orders = Annotated[Path, Parameter(required=True, help="The order exports, or a folder of them.")]
Folder = Annotated[Path, Parameter(help="The model folder that `basket build` wrote.")]
Level = Annotated[str, Parameter(help="What counts as an item: item, or a level such as category or brand.")]
GivenRules = Annotated[Path | None, Parameter(help="A saved table of rules to compare, in place of mining.")]
Reading = Annotated[ReadSettings, Parameter(name="*", group=Group("Reading", sort_key=2))]
Filtering = Annotated[Filters, Parameter(name="*", group=Group("Filters", sort_key=0))]
