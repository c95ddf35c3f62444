"""Orders in: files, frames and lists become `Baskets`.

`reader` shows the steps, which run one way. `sources` opens tables, and `planning` finds each one's shape
(`shapes`) and columns (`roles`). `streaming` reduces them to compact `Lines`, `cleaning` decides what counts,
`assembly` packs it, and `statistics` makes the catalogue and the report. `partitioned` runs the same steps on
a cluster.
"""

from basket.ingest.cleaning.selection import meets
from basket.ingest.numbers import to_numbers
from basket.ingest.reader import read
from basket.ingest.side_files import read_frame

__all__ = ["meets", "read", "read_frame", "to_numbers"]
