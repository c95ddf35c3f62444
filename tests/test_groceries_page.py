import doctest
import shutil
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/groceries.md"


def test_the_page_prints_what_it_shows(shared, tmp_path, monkeypatch):
    for name in ("groceries.csv", "items.csv"):
        shutil.copy(shared / "data/groceries" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted) == (0, PAGE.read_text("utf-8").count("\n>>> "))
