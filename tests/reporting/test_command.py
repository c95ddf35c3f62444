import pytest

import basket


def test_orders_give_several_files_in_one_run(cli, lines, tmp_path):
    lines.head(1500).write_csv(tmp_path / "orders.csv")
    run = cli("report", "orders.csv", "-o", "out/a.html", "-o", "a.xlsx", "--min-count", 12, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("Wrote") == 2
    assert "Rules need 12 orders" in (tmp_path / "out/a.html").read_text("utf-8")
    assert (tmp_path / "a.xlsx").stat().st_size


def test_the_orders_are_never_overwritten(cli, lines, tmp_path):
    lines.head(50).write_excel(tmp_path / "orders.xlsx")
    before = (tmp_path / "orders.xlsx").read_bytes()
    run = cli("report", "orders.xlsx", "-o", "./orders.xlsx", cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "among the orders" in run.stderr
    with pytest.raises(basket.BasketError, match="among the orders"):
        basket.report(tmp_path, tmp_path / "orders.xlsx")
    assert (tmp_path / "orders.xlsx").read_bytes() == before


def test_mistakes_are_named_before_any_work(folder, tmp_path):
    with pytest.raises(basket.BasketError, match=r"end it in \.html"):
        basket.report("missing.csv", tmp_path / "report.pdf")
    with pytest.raises(basket.BasketError, match="is a folder"):
        basket.report(folder, tmp_path)
    with pytest.raises(basket.BasketError, match="no use for min_count"):
        basket.report(folder, min_count=3)
    with pytest.raises(basket.BasketError, match=r"but holds one; give .*model"):
        basket.report(folder.parent)
