"""The product exports of Shopify, WooCommerce and Magento, each turned into the same table.

It has a row for each product or variant, with these columns where the platform has them:

- `row`: its row in the export;
- `sku`, `id`, `name`: what an order line may call the row's product or variant;
- `product`: the platform's key of the page that sells it; `is_page` on the row that describes that page;
- `published`, `in_stock`; and `listed`, false for a page that the storefront keeps out of its lists;
- `url`, `image`, `category`;
- `complements`, `alternatives`: the keys of the products that the page links to.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from basket.ingest.lexicon import fold

_METAFIELD = "product.metafields.shopify--discovery--product_recommendation"
SHOPIFY_LINKS = {
    "complements": f"Complementary products ({_METAFIELD}.complementary_products)",
    "alternatives": f"Related products ({_METAFIELD}.related_products)",
}
WOOCOMMERCE_LINKS = {"complements": "Cross-sells", "alternatives": "Upsells"}
MAGENTO_LINKS = {"complements": "crosssell", "alternatives": "upsell"}


class _ExportCells:
    """An export's columns as trimmed text, whatever the headers' letter case. One that it lacks is null."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._names = {fold(column.name): column.name for column in frame if not column.dtype.is_nested()}

    def header(self, *headers: str) -> str | None:
        return next((self._names[fold(each)] for each in headers if fold(each) in self._names), None)

    def metafield(self, header: str) -> str | None:
        """The words before the brackets are in the shop's language."""
        key = fold(header.partition("(")[2])
        return next((name for folded, name in self._names.items() if folded.endswith(key)), None)

    def __call__(self, *headers: str) -> pl.Expr:
        name = self.header(*headers)
        text = pl.col(name).cast(pl.String) if name else pl.repeat(None, pl.len(), dtype=pl.String)
        return text.str.strip_chars().replace("", None)

    def says(self, values: str, *headers: str) -> pl.Expr:
        """`values` are alternatives in a regular expression. A blank says nothing."""
        return self(*headers).str.contains(f"(?i)^({values})$")


def _shopify(frame: pl.DataFrame, cells: _ExportCells) -> pl.DataFrame:
    """A product's first row describes it. Later rows hold further variants, or only a picture."""
    handle = cells("Handle", "URL handle")

    def of_product(value: pl.Expr) -> pl.Expr:
        return value.first(ignore_nulls=True).over(handle)

    options = pl.concat_str(
        (cells(f"Option{n} Value") for n in (1, 2, 3)), separator=" / ", ignore_nulls=True
    )
    title, sku = of_product(cells("Title")), cells("Variant SKU", "SKU").str.strip_prefix("'")
    is_variant = (options != "") | sku.is_not_null() | handle.is_first_distinct()
    sold_out = (
        cells("Variant Inventory Tracker", "Inventory tracker").is_not_null()
        & (cells("Variant Inventory Qty", "Inventory quantity").cast(pl.Float64, strict=False) <= 0)
        & ~cells.says("continue|true", "Variant Inventory Policy", "Continue selling when out of stock")
    )
    published = cells.says("active", "Status") & cells.says("true", "Published", "Published on online store")
    links = {lookup: cells.metafield(header) or header for lookup, header in SHOPIFY_LINKS.items()}
    return frame.select(
        product=pl.when(is_variant).then(handle),
        is_page=handle.is_first_distinct() & title.is_not_null(),
        title=title,
        sku=sku,
        id=handle,
        name=pl.when(options.is_in(["", "Default Title"])).then(title).otherwise(title + " - " + options),
        published=of_product(published).fill_null(True),
        listed=True,
        in_stock=~sold_out.fill_null(False),
        url="/products/" + handle,
        image=cells("Variant Image", "Variant image URL").fill_null(
            of_product(cells("Image Src", "Product image URL"))
        ),
        **{lookup: _listed(cells(header), r"[^;,\s]+") for lookup, header in links.items()},
    )


def _woocommerce(frame: pl.DataFrame, cells: _ExportCells) -> pl.DataFrame:
    """A product is named by its SKU, or as `id:12`. The exporter puts an apostrophe before a formula sign."""

    def unguarded(text: pl.Expr) -> pl.Expr:
        return text.str.replace(r"^'([=+\-@])", "$1")

    def values(header: str) -> pl.Expr:
        """Commas part them, unless a backslash comes first."""
        listed = _listed(unguarded(cells(header)), r"(?:\\,|[^,])+")
        return listed.list.eval(pl.element().str.replace_all(r"\,", ",", literal=True))

    sku, by_id, parent = unguarded(cells("SKU")), "id:" + cells("ID"), unguarded(cells("Parent"))
    keys = frame.select(by_id=by_id, key=sku.fill_null(by_id)).drop_nulls().unique("by_id")

    def key_of(reference: pl.Expr) -> pl.Expr:
        return reference.replace(keys["by_id"], keys["key"])

    is_page = parent.is_null() & ~cells.says("variation.*", "Type").fill_null(False)
    product = pl.when(is_page).then(sku.fill_null(by_id)).otherwise(key_of(parent))
    links = {lookup: header for lookup, header in WOOCOMMERCE_LINKS.items() if cells.header(header)}
    return frame.select(
        product=product,
        is_page=is_page,
        sku=sku,
        id=cells("ID"),
        name=cells("Name"),
        published=cells.says("1|true", "Published").fill_null(True),
        listed=~cells.says("hidden", "Visibility in catalog").fill_null(False),
        in_stock=_is_variant(is_page, product) & ~cells.says("0|false", "In stock?").fill_null(False),
        url=pl.when(is_page).then("/?p=" + cells("ID")),
        image=values("Images").list.first(),
        category=_deepest(values("Categories")),
        **{lookup: values(header).list.eval(key_of(pl.element())) for lookup, header in links.items()},
    )


def _magento(frame: pl.DataFrame, cells: _ExportCells) -> pl.DataFrame:
    """A configurable product lists its children. A row with a store view holds only what differs there."""
    default = pl.when(cells.says("admin", "store_view_code").fill_null(True)).then(cells("sku"))
    sku = default.fill_null(pl.when(default.is_null().all()).then(cells("sku")))  # of one store view alone
    child = cells("configurable_variations").str.extract_all(r"(?:^|[|,])sku=[^,|]+")
    children = frame.select(parent=sku, child=child).explode("child").drop_nulls()
    children = children.with_columns(pl.col("child").str.replace("^.?sku=", ""))
    children = children.unique("child", keep="first", maintain_order=True)
    has_page = ~cells.says("not visible individually|1", "visibility").fill_null(False)
    paths = _listed(cells("categories"), "[^,]+").list.eval(
        pl.element().str.split("/").list.slice(1).list.join(" > ")  # without the root, which all share
    )
    product = pl.when(has_page).then(sku).otherwise(sku.replace(children["child"], children["parent"]))
    return frame.select(
        product=product,
        is_page=has_page & sku.is_not_null(),
        sku=sku,
        id=sku,
        name=cells("name"),
        published=cells.says("1", "product_online").fill_null(True),
        listed=True,
        in_stock=_is_variant(has_page, product) & ~cells.says("0", "is_in_stock").fill_null(False),
        url=pl.when(has_page).then("/" + cells("url_key") + ".html"),
        image=cells("base_image").replace("no_selection", None).str.replace("^/", "/media/catalog/product/"),
        category=_deepest(paths),
        **{lookup: _by_position(cells, link) for lookup, link in MAGENTO_LINKS.items()},
    )


def _is_variant(is_page: pl.Expr, product: pl.Expr) -> pl.Expr:
    """A page that has variants has no stock of its own."""
    return ~is_page | product.is_unique()


def _by_position(cells: _ExportCells, link: str) -> pl.Expr:
    skus, positions = (_listed(cells(f"{link}_{part}"), "[^,]+") for part in ("skus", "position"))
    order = positions.list.eval(pl.element().cast(pl.Float64, strict=False).arg_sort())
    is_ordered = positions.list.len() == skus.list.len()
    return pl.when(is_ordered).then(skus.list.gather(order, null_on_oob=True)).otherwise(skus)


def _listed(text: pl.Expr, value: str) -> pl.Expr:
    values = text.fill_null("").str.extract_all(value).list.eval(pl.element().str.strip_chars())
    return values.list.filter(pl.element() != "")


def _deepest(paths: pl.Expr) -> pl.Expr:
    """Of a product's categories, the first with the most levels."""
    depths = paths.list.eval(pl.element().str.count_matches(" > ", literal=True))
    return paths.list.get(depths.list.arg_max(), null_on_oob=True).replace("", None)


class _Platform(NamedTuple):
    read: Callable[[pl.DataFrame, _ExportCells], pl.DataFrame]
    needs: tuple[tuple[str, ...], ...]
    """For each column that an import file cannot be made without, its headers."""
    signs: tuple[str, ...]
    """One of these headers tells its export from any other file of products."""


_PLATFORMS = {
    "shopify": _Platform(
        _shopify, (("Handle", "URL handle"), ("Title",)), ("Variant SKU", "Option1 Value", "Variant Price")
    ),
    "woocommerce": _Platform(
        _woocommerce, (("SKU", "ID"),), ("Cross-sells", "Upsells", "Visibility in catalog", "Is featured?")
    ),
    "magento": _Platform(
        _magento, (("sku",),), ("product_online", "configurable_variations", "attribute_set_code")
    ),
}


def lacking_columns(frame: pl.DataFrame, platform: str) -> list[str]:
    cells = _ExportCells(frame)
    return [headers[0] for headers in _PLATFORMS[platform].needs if not cells.header(*headers)]


def platforms_of(frame: pl.DataFrame) -> Iterator[str]:
    """Those whose own export it looks like."""
    for name, platform in _PLATFORMS.items():
        if _ExportCells(frame).header(*platform.signs) and not lacking_columns(frame, name):
            yield name


def shop_products(frame: pl.DataFrame, platform: str) -> pl.DataFrame:
    """A variant is published only if its page is. It has the page's address, picture and category."""
    rows = _PLATFORMS[platform].read(frame, _ExportCells(frame)).with_row_index("row")
    rows = rows.filter(pl.col("product").is_not_null() | pl.col("sku").is_not_null())

    def of_page(name: str) -> pl.Expr:
        return pl.col(name).filter("is_page").first().over("product")

    return rows.with_columns(
        *(pl.col(name).fill_null(of_page(name)) for name in ("url", "image", "category") if name in rows),
        published=pl.col("published") & of_page("published").fill_null(False),
    )


def as_catalogue(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """A platform's export without its rows for pictures and store views, and the facts that take knowing the
    platform, under the catalogue's names. Any other file stays as it is."""
    if (platform := next(platforms_of(frame), None)) is None:
        return frame, None
    products = shop_products(frame, platform)
    frame, cells = frame[products["row"]], _ExportCells(frame)
    for header, column in ((cells.header("Variant SKU", "SKU"), "sku"), (cells.header("Title"), "name")):
        if header and products[column].count():
            frame = frame.with_columns(products[column].alias(header))
    is_family = pl.col("product").is_duplicated() | pl.lit(platform == "shopify")
    facts = products.select(
        pl.col("^(url|image|category)$"), "published", parent=pl.when(is_family).then("product")
    )
    return frame, facts.select(column.name for column in facts if column.count())
