"""What the import files of all shop platforms share.

Once imported, a link looks like one that was set by hand. So a record beside the file lists the links that
the file added, and the next export replaces only those.
"""

import logging
from abc import abstractmethod
from functools import partial
from pathlib import Path

import msgspec
import polars as pl

from basket.errors import SettingError
from basket.exports.drafts import FileWrites
from basket.exports.links import LINKS, Added, link_table
from basket.exports.writers.base import Frames, Target
from basket.exports.writers.files import FileWriter, file_names
from basket.guard import check_output, protect
from basket.ingest import read_frame
from basket.ingest.side_files.shop_exports import lacking_columns, platforms_of, shop_products
from basket.model import Model
from basket.model.store_files import destination
from basket.settings.exporting import Export


class ShopFile(FileWriter):
    """A new platform needs `formats`, `rows`, and its product export in `shop_exports`."""

    tables = LINKS
    most_links: int | None = None
    """In one list."""

    @abstractmethod
    def rows(self, links: pl.DataFrame, lookups: list[str]) -> pl.DataFrame:
        """The file's cells, from a `link_table`."""

    def linkable(self, shop: pl.DataFrame) -> pl.DataFrame:
        """`shop_products`, where those that the file cannot name in a list are not `listed`."""
        return shop

    def places(self, export: Export, tables: list[str]) -> dict[str, Path]:
        platform = self.formats[0]
        (path,) = file_names(self, [platform], Path(export.output), "csv").values()
        if path.suffix.lower() != ".csv":
            raise SettingError(f"A shop imports CSV; name the file {path.with_suffix('.csv')}.")
        if export.reasons or export.fields:
            raise SettingError("A shop's import file holds only links; leave out --reasons and --fields.")
        if self.most_links and (export.k or 0) > self.most_links:
            raise SettingError(
                f"k is {export.k}; {platform} takes {self.most_links} links in a list at most."
            )
        protect([export.catalogue])
        check_output(path)
        return {"links": path}

    def table(self, model: Model, target: Target) -> pl.DataFrame:
        export = target.export
        shop = self.linkable(self._shop(model, export))
        lookups = [name for name in LINKS if name in map(str.lower, export.tables or LINKS)]
        if unseen := [name for name in lookups if name not in shop.columns]:
            problem = f"The catalogue does not show the shop's {' and '.join(unseen)}"
            advice = "export the products with all columns, or give --replace-links."
            if export.replace_links:
                shop = shop.with_columns(pl.lit([], pl.List(pl.String)).alias(name) for name in unseen)
            elif lookups := [name for name in lookups if name not in unseen]:
                logging.getLogger("basket").warning(f"{problem}, so those are left as they are; {advice}")
            else:
                raise SettingError(f"{problem}, so links that were set by hand would be lost; {advice}")
        return link_table(model, shop, export, lookups, _read_record(target.place))

    def write(self, model: Model, target: Target, frame: pl.DataFrame, path: Path) -> None:
        write_cells(self.rows(frame, lookups_in(frame)), path)

    def writes(self, model: Model, frames: Frames) -> FileWrites:
        records = {
            _record_of(target.place): partial(_write_record, _read_record(target.place), frame)
            for target, frame in frames.items()
        }
        return {**super().writes(model, frames), **records}

    def _shop(self, model: Model, export: Export) -> pl.DataFrame:
        platform = self.formats[0]
        advice = f"give the shop's own product export from {platform} as --catalogue."
        built_with = model.version.info["report"].get("catalogue_files", [])
        if not (export.catalogue or (built_with and all(Path(file).exists() for file in built_with))):
            lack = "The model's catalogue file is gone" if built_with else "The model has no catalogue file"
            raise SettingError(f"{lack}, so nothing says which products the shop has; {advice}")
        frame = read_frame(export.catalogue or built_with)
        if (others := list(platforms_of(frame))) and platform not in others:
            raise SettingError(f"The catalogue is an export from {others[0]}; change --format, or {advice}")
        if lacking := lacking_columns(frame, platform):
            raise SettingError(f"The catalogue has no column {lacking[0]}; {advice}")
        return shop_products(frame, platform)


def lookups_in(links: pl.DataFrame) -> list[str]:
    return [name for name in LINKS if f"{name}_added" in links.columns]


def write_cells(cells: pl.DataFrame, path: Path) -> None:
    """Text goes as it is, since an apostrophe for spreadsheets would become part of a title or a SKU."""
    with destination(path) as file:
        cells.with_columns(pl.all().replace("", None)).write_csv(file)


def _record_of(place: Path) -> Path:
    return place.with_suffix(".added.json")


def _read_record(place: Path) -> Added:
    if not (path := _record_of(place)).exists():
        return {}
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, dict[str, list[str]]])
    except (OSError, msgspec.DecodeError):
        raise SettingError(
            f"{path} is no record of an earlier export; restore it, or move it away."
        ) from None


def _write_record(earlier: Added, links: pl.DataFrame, path: Path) -> None:
    """A product that is not in the file keeps its links in the shop, and so its entry here."""
    record = dict(earlier)
    for lookup in lookups_in(links):
        added = {**earlier.get(lookup, {}), **dict(links.select("product", f"{lookup}_added").iter_rows())}
        record[lookup] = {product: others for product, others in added.items() if others}
    with destination(path) as file:
        file.write(msgspec.json.encode(record))
