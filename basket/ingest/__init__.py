"""Orders in: files, frames and lists become `Baskets`.

The work flows one way. `sources` opens tables, `shapes` makes each a table of order lines, `roles` names
its columns, `lines` streams it into compact form, `cleaning` decides what counts, and `assembly` packs it.
"""

from basket.ingest.numbers import to_numbers
from basket.ingest.reader import read
from basket.ingest.side_files import read_frame

__all__ = ["read", "read_frame", "to_numbers"]
