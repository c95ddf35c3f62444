from concurrent.futures import ThreadPoolExecutor

import pytest

from basket import BasketError
from basket.model import store
from basket.model.state import Merchandising, merchandising_file, read_merchandising


@pytest.fixture
def file(tmp_path):
    store.publish(tmp_path, {}, {})
    return merchandising_file(tmp_path)


def test_edits_add_up_and_can_be_undone():
    state = Merchandising().with_stock({"a": False, "b": False}).with_prices({"a": 2.0})
    state = (
        state.with_blocks(["c"], [("e", "d")]).with_pins({"a": ["b", "c", "b"]}).with_pinned_everywhere(["d"])
    )
    assert state.with_stock({"a": True}).out_of_stock == {"b"}
    assert state.pins == {"a": ("b", "c")}
    state = (
        state.with_stock({"a": True, "b": True}).with_prices({"a": None}).without_blocks(["c"], [("d", "e")])
    )
    assert state.with_pins({"a": []}).with_pinned_everywhere([]) == Merchandising(in_stock=frozenset("ab"))


@pytest.mark.parametrize("price", [-1.0, float("nan"), float("inf")])
def test_an_impossible_price_is_refused(price):
    with pytest.raises(BasketError, match="price of 'a'"):
        Merchandising().with_prices({"a": price})


def test_state_outlasts_a_build(tmp_path, file):
    changed = file.change(lambda state: state.with_blocks(["a"], [("b", "c")]).with_pins({"a": ["b"]}))
    store.publish(tmp_path, {}, {})
    assert read_merchandising(tmp_path) == changed != Merchandising()


def test_writers_at_once_lose_nothing(file):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: file.change(lambda state: state.with_blocks([str(n)])), range(20)))
    assert len(file.read().blocked) == 20


def test_each_change_has_a_new_stamp(file):
    stamps = {file.stamp()}
    for _ in range(20):
        file.change(lambda state: state)
        stamps.add(file.stamp())
    assert len(stamps) == 21


def test_a_damaged_state_is_an_error_and_is_not_overwritten(tmp_path, file):
    file.change(lambda state: state)
    (tmp_path / "state" / "merchandising.json").write_text("{oops")
    with pytest.raises(BasketError, match=r"merchandising\.json"):
        file.change(lambda state: state)
    assert (tmp_path / "state" / "merchandising.json").read_text() == "{oops"


def test_a_folder_with_no_model_gets_no_state(tmp_path):
    with pytest.raises(BasketError, match="no model"):
        merchandising_file(tmp_path).change(lambda state: state)
    assert not list(tmp_path.iterdir())
