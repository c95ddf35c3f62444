import json

import polars as pl
import pytest

import basket


def test_every_sample_export_gives_its_baskets(shared):
    cases = json.loads((shared / "exports" / "expected.json").read_text(encoding="utf-8"))
    assert len(cases) >= 23
    for name, case in cases.items():
        if case.get("no_items"):
            with pytest.raises(basket.BasketError, match=r"no column of products.*--item"):
                basket.read(shared / "exports" / name)
            continue
        baskets = basket.read(shared / "exports" / name)
        report = baskets.report
        lists = baskets.to_lists()
        assert sorted(map(sorted, filter(None, lists))) == sorted(map(sorted, case["baskets"])), name
        assert lists.count([]) == name.startswith("onehot"), name  # each has a row of zeros, which counts
        assert report.lines_read == report.lines_kept + sum(report.dropped.values()), name
        if case.get("ambiguous"):
            assert "--order" in " ".join(report.notes)


def test_online_retail_as_parquet_and_as_csv(shared, tmp_path):
    path = shared / "data" / "online_retail.parquet"
    baskets = basket.read(path)
    catalogue = baskets.catalogue
    items = set(catalogue["item"])
    assert not items & {
        "POST",
        "DOT",
        "M",
        "m",
        "C2",
        "S",
        "B",
        "D",
        "AMAZONFEE",
        "BANK CHARGES",
        "23444",
        "85123a",
    }
    assert {"23099", "85168B", "21769", "20847"} <= items  # carriage lantern and clock, post office, charger
    assert catalogue.filter(item="23843")["revenue"].item() == 0
    assert catalogue.row(0)[:4:2] == ("85123A", "WHITE HANGING HEART T-LIGHT HOLDER")
    assert baskets.amounts.sum(dtype=float) == pytest.approx(baskets.report.revenue)
    assert baskets.orders.columns == ["order", "customer", "time", "country"]

    pl.read_parquet(path).write_csv(tmp_path / "retail.csv")
    again = basket.read(tmp_path / "retail.csv")
    assert again.catalogue.equals(catalogue)
    assert again.to_lists() == baskets.to_lists()


def test_groceries_with_its_category_tree(shared):
    folder = shared / "data" / "groceries"
    baskets = basket.read(folder / "groceries.csv", catalogue=folder / "items.csv")
    assert (len(baskets), baskets.n_items, baskets.report.catalogue_match) == (9835, 169, 1.0)
    best = baskets.catalogue.select("item", "count", "category", "category_2").row(0)
    assert best == ("whole milk", 2513, "dairy produce", "fresh products")


@pytest.mark.parametrize(("name", "size"), [("chess", (3196, 75)), ("retail", (88162, 16470))])
def test_fimi(shared, name, size):
    baskets = basket.read(shared / "data" / "fimi" / f"{name}.dat.gz")
    assert (len(baskets), baskets.n_items) == size


def test_movielens_keeps_every_rating(shared):
    folder = shared / "data" / "movielens-small"
    baskets = basket.read(folder / "ratings.csv", catalogue=folder / "movies.csv")
    liked = pl.read_csv(folder / "ratings.csv")["rating"] >= 4
    assert (len(baskets.codes), len(baskets.disliked.codes)) == (liked.sum(), (~liked).sum())
