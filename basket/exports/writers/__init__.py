"""One writer for each kind of export target. A new target is a file in this folder, and a line below."""

from basket.errors import SettingError, unknown
from basket.exports.writers import elasticsearch, files, magento, objects, shopify, sql, woocommerce
from basket.exports.writers.base import Writer
from basket.exports.writers.shops import ShopFile
from basket.settings.exporting import Export
from basket.settings.urls import scheme_of

# They stage in this order, and finish in reverse. An upload cannot be taken back, so objects stay last.
WRITERS: list[Writer] = [
    files.TableFiles(),
    files.PmmlFiles(),
    elasticsearch.BulkFiles(),
    shopify.ShopifyFile(),
    woocommerce.WooCommerceFile(),
    magento.MagentoFile(),
    sql.SqlTables(),
    objects.ParquetObjects(),
]


def writer_for(export: Export) -> Writer:
    """A URL's scheme decides. For a path the format does, or else the file's name."""
    if scheme := scheme_of(export.output):
        kind, name, known = "kind of URL", scheme, {s: w for w in WRITERS for s in w.schemes}
    else:
        kind, name, known = "format", files.format_of(export), {f: w for w in WRITERS for f in w.formats}
    if name not in known and not (scheme or export.format):
        name = "csv"  # whose writer says which names tell a format
    if name not in known:
        raise unknown(kind, name, known)
    if export.schema is not None and not isinstance(known[name], sql.SqlTables):
        raise SettingError("schema is for PostgreSQL; leave it out, or give a database's URL as the output.")
    if (export.catalogue or export.replace_links) and not isinstance(known[name], ShopFile):
        raise SettingError("catalogue and replace_links are for a shop's import file; give its --format.")
    return known[name]
