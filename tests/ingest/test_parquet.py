import polars as pl
import pytest

import basket
from basket.errors import InputError
from basket.ingest.sources import parquet


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_SMALL_BYTES", 0)
    monkeypatch.setattr(parquet, "_LARGE_GROUP", 10)
    lines = pl.DataFrame({"order_id": [n // 3 for n in range(300)], "sku": [f"A{n % 7}" for n in range(300)]})
    lines.write_parquet(tmp_path / "orders.parquet", row_group_size=70)
    return tmp_path / "orders.parquet"


def test_large_row_groups_are_scanned_one_by_one_with_the_same_result(path):
    assert "UNION" in parquet.scan_parquet(path).explain()
    assert basket.read(path).to_lists() == basket.read(pl.read_parquet(path)).to_lists()


def test_a_large_file_that_is_cut_short_is_named(path):
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"orders\.parquet"):
        basket.read(path)
