"""Files beside the order lines: products, customers and orders."""

from basket.ingest.side_files.catalogue import add_catalogue
from basket.ingest.side_files.matching import read_frame
from basket.ingest.side_files.order_headers import add_customers, add_orders

__all__ = ["add_catalogue", "add_customers", "add_orders", "read_frame"]
