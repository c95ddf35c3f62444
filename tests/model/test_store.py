import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from basket import BasketError
from basket.model import store, store_tables


def publish(folder, number):
    tables = {name: pl.DataFrame({"n": [number]}) for name in ("first", "second")}
    return store.publish(folder, tables, {"n": number})


def number_in(folder):
    """The number that was published, which all parts must agree on."""
    version = store.open_version(folder)
    (number,) = {version.info["n"], *(table["n"].item() for table in version.tables.values())}
    return number


@pytest.mark.parametrize("mapped", [False, True])
def test_tables_and_info_come_back(tmp_path, mapped):
    kind = pl.Enum(["a", "b"])
    table = pl.DataFrame(
        {"items": pl.Series([["b", "a"]], dtype=pl.List(kind)), "name": ["x" * 40], "w": [0.5]}
    )
    tables = {"rules": table, "empty": table.clear()}
    published = store.publish(tmp_path / "shop[1]", tables, {"choices": ["x"]})
    version = store.open_version(tmp_path / "shop[1]", unpack_to=tmp_path / "scratch" if mapped else None)
    assert (version.id, version.created, version.info) == (
        published.id,
        published.created,
        {"choices": ["x"]},
    )
    for name in tables:
        assert_frame_equal(version.tables[name], tables[name])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_unpacked_columns_are_views_of_the_shared_file(tmp_path):
    store.publish(tmp_path / "model", {"long": pl.select(n=pl.int_range(1_000_000))}, {})
    column = store.open_version(tmp_path / "model", unpack_to=tmp_path).tables["long"]["n"].to_numpy()
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        spans = [line.split()[0].split("-") for line in maps if "long.columns" in line]
    assert any(int(start, 16) <= column.ctypes.data < int(end, 16) for start, end in spans)


def test_an_earlier_version_stays_readable(tmp_path):
    first = publish(tmp_path, 1)
    publish(tmp_path, 2)
    assert number_in(tmp_path) == 2
    assert store.open_version(tmp_path, first.id).info == {"n": 1}


def test_a_failed_build_leaves_the_previous_model_and_no_litter(tmp_path):
    first = publish(tmp_path, 1)
    with pytest.raises(BasketError):
        store.publish(tmp_path, {"fine": pl.DataFrame({"n": [2]}), "../up": pl.DataFrame()}, {})
    assert number_in(tmp_path) == 1
    assert [path.name for path in (tmp_path / "versions").iterdir()] == [first.id]


KILLED_AT_EACH_STEP = """
import itertools, os, sys
import polars as pl
from basket.model import store

left, real = int(sys.argv[2]), os.fsync
def fsync(descriptor):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    real(descriptor)
os.fsync = fsync
store.publish(sys.argv[1], {name: pl.DataFrame({"n": [2]}) for name in ("first", "second")}, {"n": 2})
"""


def test_a_build_killed_at_any_step_leaves_a_whole_model(tmp_path):
    publish(tmp_path, 1)
    seen = []
    for steps in range(20):
        build = subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP, tmp_path, str(steps)])
        seen.append(number_in(tmp_path))
        if build.returncode != 9:
            break
    assert build.returncode == 0
    assert seen == [1] * (len(seen) - 2) + [2, 2]
    assert len(seen) > 5

    for draft in (tmp_path / "versions").glob(".*"):
        os.utime(draft, (0, 0))
    publish(tmp_path, 3)
    assert not list((tmp_path / "versions").glob(".*"))


NO_ROOM = """
import resource, sys
import polars as pl
import basket
from basket.exports import write_table
from basket.model import store

resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
big = pl.select(n=pl.int_range(100_000).hash())
writes = [lambda: store.publish(sys.argv[1], {"big": big}, {})]
writes += [lambda end=end: write_table(big, f"{sys.argv[1]}.{end}") for end in ("csv", "parquet", "json")]
for write in writes:
    try:
        write()
    except basket.BasketError as error:
        print(error)
"""


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_write_that_runs_out_of_room_is_a_clear_error_and_leaves_nothing(tmp_path):
    publish(tmp_path / "model", 1)
    before = sorted(tmp_path.rglob("*"))
    run = subprocess.run([sys.executable, "-c", NO_ROOM, tmp_path / "model"], capture_output=True, text=True)
    assert run.stdout.count("File too large") == 4, run.stderr
    assert sorted(tmp_path.rglob("*")) == before
    assert number_in(tmp_path / "model") == 1


def test_builds_at_once_each_publish_a_whole_model(tmp_path):
    def build(number):
        publish(tmp_path / "model", number)
        return number_in(tmp_path / "model")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(build, range(16))) <= set(range(16))
    assert len(list((tmp_path / "model" / "versions").iterdir())) == 16


@pytest.mark.parametrize("name", ["notes.txt", "CURRENT", "versions/1.0/a.txt", "state/a.txt"])
def test_a_folder_with_anything_else_is_refused_untouched(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(BasketError, match="no part of a model"):
        publish(tmp_path, 1)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_file_is_no_place_for_a_model(tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(BasketError, match="is a file"):
            store.check_writable(folder)


@pytest.mark.parametrize("name", ["first.parquet", "info.json", "manifest.json", "../../CURRENT"])
def test_damage_is_named_and_a_new_build_mends_it(tmp_path, name):
    path = tmp_path / "versions" / publish(tmp_path, 1).id / name
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(BasketError, match=f"damaged .{path.name}"):
        store.open_version(tmp_path)
    publish(tmp_path, 2)
    assert number_in(tmp_path) == 2


def test_a_quick_opening_checks_a_large_table_before_it_is_read(tmp_path, monkeypatch):
    home = tmp_path / "versions" / publish(tmp_path, 1).id
    pl.DataFrame({"n": [2]}).write_parquet(home / "second.parquet")
    with pytest.raises(BasketError, match=r"damaged .second"):
        store.open_version(tmp_path, quick=True)

    monkeypatch.setattr(store_tables, "LARGE_BYTES", 1)
    tables = store.open_version(tmp_path, quick=True).tables
    assert tables["first"].item() == 1
    with pytest.raises(BasketError, match=r"damaged .second"):
        tables["second"]
    for options in ({}, {"quick": True, "unpack_to": tmp_path / "scratch"}):
        with pytest.raises(BasketError, match=r"damaged .second"):
            store.open_version(tmp_path, **options)


def test_a_missing_table_a_newer_format_and_no_model_are_told_apart(tmp_path):
    with pytest.raises(BasketError, match="no model in"):
        store.open_version(tmp_path)
    home = tmp_path / "versions" / publish(tmp_path, 1).id
    (home / "second.parquet").unlink()
    with pytest.raises(BasketError, match=r"second\.parquet .* missing"):
        store.open_version(tmp_path)
    (home / "manifest.json").write_text(json.dumps({"format": 2, "tables": []}))
    with pytest.raises(BasketError, match=r"format 2.*upgrade"):
        store.open_version(tmp_path)
