"""SQLite, and a PostgreSQL server from Debian's package, on loopback."""

import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
from adbc_driver_postgresql import dbapi

import basket
from basket.exports.sql import TableName, database_at
from basket.exports.sql.queries import copy_query
from basket.exports.sql.tables import check_replaceable, replacing
from basket.jobs.records import read_runs

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def postgres(postgres_server):
    url = f"{postgres_server}/postgres"
    sql(url, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return (
        f"sqlite:///{tmp_path}/a #1?.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
    )


def sql(url, *statements):
    """The rows of the last statement."""
    file = database_at(url).file
    connection = sqlite3.connect(file, isolation_level=None) if file else dbapi.connect(url, autocommit=True)
    with closing(connection), closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if statement.startswith("SELECT") else None


def replace(url, **tables):
    with replacing(database_at(url), {TableName(None, name): t for name, t in tables.items()}, "a model"):
        pass


def test_the_example_job_reads_and_writes_postgresql_and_a_failure_midway_changes_nothing(
    run, postgres, first_night, tmp_path, monkeypatch
):
    with dbapi.connect(postgres, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("order_lines", pl.read_csv(first_night / "orders.csv", try_parse_dates=True))
        cursor.execute("ALTER TABLE order_lines ALTER unit_price TYPE numeric(8, 3)")
        cursor.execute("ALTER TABLE order_lines ALTER order_date TYPE timestamptz")
    monkeypatch.setenv("SHOP_DATABASE", postgres)
    monkeypatch.setenv("BASKET_CUSTOMER_KEY", "a key for the tests alone")
    job, folder = shutil.copy(CHECKOUT / "pipelines/postgres.toml", tmp_path), tmp_path / "out/postgres-model"
    log = run("run", job).err

    model, from_file = basket.load(folder), basket.load(first_night / "model")
    assert model.rules.rows() == from_file.rules.rows()
    assert model.version.info["report"]["revenue"] == pytest.approx(
        from_file.version.info["report"]["revenue"]
    )
    assert sql(postgres, "SELECT * FROM basket_rules") == model.rules.rows()
    listed = "SELECT recommendation FROM basket_also_bought WHERE item = 'COF-1008' ORDER BY rank"
    assert sql(postgres, listed) == [(each.item,) for each in model.also_bought("COF-1008")]

    # The last of the three tables now refuses its rows, when the first two have been filled again.
    sql(postgres, "ALTER TABLE basket_bought_together ADD CHECK (rank < 2) NOT VALID")
    Path(job).write_text(Path(job).read_text().replace("[build]", "[build]\nmin_count = 20\ntune = false"))
    log += run("run", job, status=5).err
    assert "check constraint" in log
    assert sql(postgres, "SELECT * FROM basket_rules") == model.rules.rows()
    assert sql(postgres, "SELECT DISTINCT model FROM basket_tables") == [(model.version.id,)]
    assert [path.name for path in (folder / "versions").iterdir()] == [basket.load(folder).version.id]
    assert [record.status for record in read_runs(folder)] == ["failed", "published"]
    assert "s3cret" not in log + "".join(path.read_text() for path in folder.rglob("*.json"))


@pytest.mark.parametrize("login", ["shop:hunter2@{}", "shop:hunter2%zz@{}", "{}?user=shop&password=hunter2"])
def test_a_refused_login_does_not_show_the_password(run, postgres_server, first_night, login):
    url = "postgresql://" + login.format(postgres_server.rpartition("@")[2] + "/postgres")
    message = run("export", first_night / "model", "-o", url, status=2).err
    assert "Cannot write to postgresql://127.0.0.1" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("url", ["postgresql://me:hun@ter2@127.0.0.1/shop", "host=127.0.0.1 password=ter2"])
def test_an_unclear_url_is_refused_unquoted(url):
    with pytest.raises(basket.BasketError) as refusal:
        database_at(url)
    assert "ter2" not in str(refusal.value)


def test_names_and_values_stay_text(url):
    name, text = 'x"; DROP TABLE mine; --', "'); DROP TABLE mine; -- é $1 \\"
    sql(url, "CREATE TABLE mine (n INT)")
    replace(url, **{name: pl.DataFrame({name: [text, "007", None]})})
    assert sql(url, "SELECT * FROM " + str(TableName(None, name))) == [(text,), ("007",), (None,)]
    assert sql(url, "SELECT * FROM mine") == []


def test_readers_see_the_old_rows_until_the_commit_and_views_stay(url):
    replace(url, a=pl.DataFrame({"n": [1]}))
    sql(url, "CREATE VIEW seen AS SELECT * FROM a")
    with replacing(database_at(url), {TableName(None, "a"): pl.DataFrame({"n": [2]})}, "next"):
        assert sql(url, "SELECT * FROM seen") == [(1,)]
    assert sql(url, "SELECT * FROM seen") == [(2,)]


def test_a_table_follows_new_columns_but_a_strangers_is_never_replaced(url):
    replace(url, a=pl.DataFrame({"n": [1]}))
    replace(url, a=pl.DataFrame({"n": [2], "more": [0.5]}))
    sql(url, "CREATE TABLE mine (n BIGINT)", "INSERT INTO mine VALUES (7)")
    with pytest.raises(basket.BasketError, match="already exists"):
        replace(url, a=pl.DataFrame({"n": [3]}), mine=pl.DataFrame({"n": [3]}))
    with pytest.raises(basket.BasketError, match="already exists"):
        check_replaceable(database_at(url), [TableName(None, "mine")])
    assert sql(url, "SELECT * FROM a, mine") == [(2, 0.5, 7)]


def test_tables_go_into_a_schema(run, postgres, first_night):
    sql(postgres, 'CREATE SCHEMA "Our shop"')
    run("export", first_night / "model", "-o", postgres, "--schema", "Our shop", "--prefix", "")
    assert sql(postgres, 'SELECT count(*) FROM "Our shop".catalogue WHERE available') == [(100,)]


def test_postgresql_types_arrive_as_people_know_them(postgres, tmp_path):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    query = (
        f"SELECT '{uuid}'::uuid AS \"Who\", 2.5::money AS m, 1.250 AS n, 7 AS i, ARRAY[1, 2] AS a -- note\n;"
    )
    copy_query(database_at(postgres), query, tmp_path / "rows")
    assert pl.read_parquet(tmp_path / "rows").rows() == [(uuid, "2.50", "1.250", 7, ["1", "2"])]


def test_a_query_cannot_write(postgres, tmp_path):
    sql(postgres, "CREATE SEQUENCE counter")
    with pytest.raises(basket.BasketError, match="read-only"):
        copy_query(database_at(postgres), "SELECT nextval('counter')", tmp_path / "rows")


def test_a_connection_that_breaks_midway_gives_an_error_and_not_half_the_orders(postgres, tmp_path):
    ending = "CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END"
    with pytest.raises(basket.BasketError, match="Cannot read from postgresql"):
        copy_query(
            database_at(postgres), f"SELECT n, {ending} FROM generate_series(1, 99999) AS n", tmp_path / "a"
        )


def test_sqlite_columns_may_change_their_type_after_many_rows(tmp_path):
    url = f"sqlite:///{tmp_path}/orders.db"
    sql(
        url,
        "CREATE TABLE lines AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3000) "
        "SELECT i, iif(i < 3000, 7, 'A7') AS sku, iif(i < 3000, NULL, 2.5) AS price FROM n",
    )
    copy_query(database_at(url), "SELECT * FROM lines", tmp_path / "rows")
    assert pl.read_parquet(tmp_path / "rows").tail(2).rows() == [(2999, "7", None), (3000, "A7", 2.5)]


def test_a_job_takes_orders_and_products_from_sqlite_and_errors_name_the_query(run, tmp_path):
    url = f"sqlite:///{tmp_path}/orders.db"
    sql(url, "CREATE TABLE lines (order_id, sku)", "INSERT INTO lines VALUES (1, 7), (1, 8), (2, 7)")
    job = tmp_path / "job.toml"
    job.write_text(
        'model = "model"\n[source]\ndatabase = "sqlite:///orders.db"\nquery = "SELECT * FROM lines"\n'
        "catalogue_query = \"SELECT 7 AS sku, 'Tea' AS name\""
    )
    run("run", job)
    assert basket.load(tmp_path / "model").catalogue.select("item", "name").rows() == [(7, "Tea"), (8, None)]
    sql(url, "DELETE FROM lines")
    assert f"The query on {url} has no rows" in run("run", job, status=2).err


@pytest.mark.parametrize("columns", ["n BIGINT", "note TEXT"])
def test_a_table_that_the_user_made_anew_under_our_name_is_not_emptied(url, columns):
    replace(url, a=pl.DataFrame({"n": [1]}))
    sql(url, "DROP TABLE a", f"CREATE TABLE a ({columns})", "INSERT INTO a VALUES ('7')")
    with pytest.raises(basket.BasketError, match="basket did not make it"):
        check_replaceable(database_at(url), [TableName(None, "a")])
    with pytest.raises(basket.BasketError, match="basket did not make it"):
        replace(url, a=pl.DataFrame({"n": [2]}))
    assert sql(url, "SELECT CAST(count(*) AS INT) FROM a") == [(1,)]
    sql(url, "DROP TABLE a")
    replace(url, a=pl.DataFrame({"n": [2]}))
    assert sql(url, "SELECT * FROM a") == [(2,)]


def test_the_tables_of_release_0_2_stay_ours_with_their_indexes_and_views(url):
    sql(
        url,
        "CREATE TABLE basket_tables (name TEXT PRIMARY KEY, model TEXT, row_count BIGINT, columns TEXT)",
        *(f"""INSERT INTO basket_tables VALUES ('{name}', 'old', 1, '"n" BIGINT')""" for name in "ab"),
        *('CREATE TABLE a ("n" BIGINT)', "INSERT INTO a VALUES (1)", "CREATE UNIQUE INDEX once ON a (n)"),
        *("CREATE VIEW seen AS SELECT n FROM a", "CREATE TABLE b (n TEXT)", "INSERT INTO b VALUES ('mine')"),
    )
    check_replaceable(database_at(url), [TableName(None, "a")])
    for n in (2, 3):
        replace(url, a=pl.DataFrame({"n": [n]}))
    assert sql(url, "DROP INDEX once", "SELECT * FROM seen") == [(3,)]
    with pytest.raises(basket.BasketError, match="basket did not make it"):
        replace(url, b=pl.DataFrame({"n": [2]}))


def test_views_outlast_a_change_of_columns(url):
    replace(url, a=pl.DataFrame({"id": [1], "n": [1], "used": ["x"], "unused": ["y"]}))
    sql(url, "CREATE VIEW seen AS SELECT n, used FROM a")
    replace(url, a=pl.DataFrame({"new": [0.5], "id": ["007"], "n": [2]}))
    assert sql(url, "SELECT * FROM seen") == [(2, None)]
    (row,) = sql(url, "SELECT * FROM a")
    assert set(row) == {0.5, "007", 2, None}
    assert len(row) == 4
    assert sql(url, "SELECT new, id FROM a") == [(0.5, "007")]


def test_grants_and_publications_outlast_a_change_of_columns(postgres):
    sql(postgres, "CREATE PUBLICATION everything FOR ALL TABLES")
    try:
        replace(postgres, a=pl.DataFrame({"n": [1]}))
        sql(postgres, "GRANT SELECT ON a TO pg_monitor", "CREATE PUBLICATION one FOR TABLE a")
        replace(postgres, a=pl.DataFrame({"n": ["2"], "more": [["x"]]}))
        assert sql(postgres, "SELECT has_table_privilege('pg_monitor', 'a', 'SELECT')") == [(True,)]
        assert sql(postgres, "SELECT tablename::text FROM pg_publication_tables WHERE pubname = 'one'") == [
            ("a",)
        ]
        assert sql(postgres, "SELECT * FROM a") == [("2", ["x"])]
    finally:
        sql(postgres, "DROP PUBLICATION IF EXISTS everything, one")


@pytest.mark.parametrize("right", ["DELETE ON a", "INSERT ON a", "INSERT ON basket_tables"])
def test_a_missing_right_is_found_before_the_build(postgres, right):
    replace(postgres, a=pl.DataFrame({"n": [1]}))
    sql(postgres, "GRANT ALL ON SCHEMA public TO pg_monitor", "GRANT ALL ON a, basket_tables TO pg_monitor")
    limited = database_at(postgres + "?options=-crole%3Dpg_monitor")
    check_replaceable(limited, [TableName(None, "a")])
    sql(postgres, f"REVOKE {right} FROM pg_monitor")
    with pytest.raises(basket.BasketError, match="permission denied"):
        check_replaceable(limited, [TableName(None, "a")])


def test_a_change_of_columns_that_waits_for_a_reader_lets_new_readers_in(postgres):
    replace(postgres, a=pl.DataFrame({"n": [1]}))
    with ThreadPoolExecutor() as pool, dbapi.connect(postgres) as slow, slow.cursor() as cursor:
        cursor.execute("SELECT * FROM a").fetchall()
        writer = pool.submit(replace, postgres, a=pl.DataFrame({"n": [2], "more": [3]}))
        time.sleep(0.5)
        assert sql(postgres, "SET lock_timeout = 2000", "SELECT * FROM a") == [(1,)]
        assert not writer.done()
    writer.result()
    assert sql(postgres, "SELECT * FROM a") == [(2, 3)]


def test_long_or_like_column_names_stay_apart(url):
    long = "é" * 40
    for _ in range(2):
        replace(url, a=pl.DataFrame({long + "1": [1], long + "2": [2], "Size": [3], "size": [4]}))
    assert sql(url, f'SELECT "{"é" * 31}", "{"é" * 30}_2", "Size", size_2 FROM a') == [(1, 2, 3, 4)]


@pytest.mark.parametrize("ending", ["; -- the orders", ";\n/* it's; all */ ;\n-- done;\n", " -- a; b", ""])
def test_a_query_may_end_in_a_comment(url, tmp_path, ending):
    sql(url, "CREATE TABLE mine (n INT)")
    copy_query(database_at(url), f"SELECT 'a; -- b' AS \"c; --\"{ending}", tmp_path / "rows")
    assert pl.read_parquet(tmp_path / "rows").to_dicts() == [{"c; --": "a; -- b"}]


def test_times_are_in_the_connections_zone_and_infinity_is_no_time(postgres, tmp_path):
    query = (
        "SELECT t::timestamptz AS zoned, t::timestamp AS plain, t::date AS day "
        "FROM unnest(ARRAY['2025-03-01 21:30-08', 'infinity', '-infinity', '200000-01-01']) AS t"
    )
    copy_query(database_at(postgres + "?options=-ctimezone%3DAmerica/Los_Angeles"), query, tmp_path / "rows")
    evening = datetime(2025, 3, 1, 21, 30)
    assert pl.read_parquet(tmp_path / "rows").rows() == [
        (evening, evening, date(2025, 3, 1)),
        *[(None,) * 3] * 3,
    ]


# In another process, as SQLite's locks are the process's.
SLOW_READER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
print(connection.execute("BEGIN").execute("SELECT * FROM a").fetchall(), flush=True)
sys.stdin.read()
"""
NEW_READER = """
import sqlite3, sys
print(sqlite3.connect(sys.argv[1], timeout=2).execute("SELECT * FROM a").fetchall())
"""


def test_a_job_that_waits_for_an_sqlite_reader_lets_new_readers_in(tmp_path):
    url = f"sqlite:///{(file := tmp_path / 'shop.db')}"
    replace(url, a=pl.DataFrame({"n": [1]}))
    slow = [sys.executable, "-c", SLOW_READER, file]
    with ThreadPoolExecutor() as pool, subprocess.Popen(slow, stdin=-1, stdout=-1) as reader:
        reader.stdout.readline()
        writer = pool.submit(replace, url, a=pl.DataFrame({"n": range(300_000)}))  # more than SQLite's cache
        time.sleep(1)
        assert subprocess.check_output([sys.executable, "-c", NEW_READER, file], text=True) == "[(1,)]\n"
        assert not writer.done()
    writer.result()
    assert sql(url, "SELECT count(*) FROM a") == [(300_000,)]
