import polars as pl

from basket.model import store
from basket.model.store_locks import running
from basket.settings.model_folder import is_model_folder


def test_a_model_is_one_even_before_its_pointer_is_copied(tmp_path):
    store.publish(tmp_path, {"n": pl.DataFrame({"n": [1]})}, {})
    assert is_model_folder(tmp_path)
    (tmp_path / "CURRENT").unlink()
    assert is_model_folder(str(tmp_path))


def test_the_folder_of_a_first_job_is_one(tmp_path):
    (tmp_path / "versions").mkdir()
    with running(tmp_path):
        assert is_model_folder(tmp_path)


def test_orders_are_none(tmp_path):
    (tmp_path / "versions" / "2026").mkdir(parents=True)
    (tmp_path / "orders.csv").touch()
    for source in (tmp_path, tmp_path / "orders.csv", tmp_path / "missing", [["a"]], None):
        assert not is_model_folder(source)
