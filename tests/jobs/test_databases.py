"""SQLite, and a PostgreSQL server from Debian's package, on loopback."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from adbc_driver_postgresql import dbapi

import basket
from basket.exports.databases import Database, TableName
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
    file = Database(url).file
    connection = sqlite3.connect(file, isolation_level=None) if file else dbapi.connect(url, autocommit=True)
    with closing(connection), closing(connection.cursor()) as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if statement.startswith("SELECT") else None


def replace(url, **tables):
    with Database(url).replacing({TableName(None, name): t for name, t in tables.items()}, "a model"):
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
        Database(url)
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
    with Database(url).replacing({TableName(None, "a"): pl.DataFrame({"n": [2]})}, "next"):
        assert sql(url, "SELECT * FROM seen") == [(1,)]
    assert sql(url, "SELECT * FROM seen") == [(2,)]


def test_a_table_follows_new_columns_but_a_strangers_is_never_replaced(url):
    replace(url, a=pl.DataFrame({"n": [1]}))
    replace(url, a=pl.DataFrame({"n": [2], "more": [0.5]}))
    sql(url, "CREATE TABLE mine (n BIGINT)", "INSERT INTO mine VALUES (7)")
    with pytest.raises(basket.BasketError, match="already exists"):
        replace(url, a=pl.DataFrame({"n": [3]}), mine=pl.DataFrame({"n": [3]}))
    with pytest.raises(basket.BasketError, match="already exists"):
        Database(url).check_replaceable([TableName(None, "mine")])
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
    Database(postgres).copy_query(query, tmp_path / "rows")
    assert pl.read_parquet(tmp_path / "rows").rows() == [(uuid, "2.50", "1.250", 7, ["1", "2"])]


def test_a_query_cannot_write(postgres, tmp_path):
    sql(postgres, "CREATE SEQUENCE counter")
    with pytest.raises(basket.BasketError, match="read-only"):
        Database(postgres).copy_query("SELECT nextval('counter')", tmp_path / "rows")


def test_a_connection_that_breaks_midway_gives_an_error_and_not_half_the_orders(postgres, tmp_path):
    ending = "CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END"
    with pytest.raises(basket.BasketError, match="Cannot read from postgresql"):
        Database(postgres).copy_query(
            f"SELECT n, {ending} FROM generate_series(1, 99999) AS n", tmp_path / "a"
        )


def test_sqlite_columns_may_change_their_type_after_many_rows(tmp_path):
    url = f"sqlite:///{tmp_path}/orders.db"
    sql(
        url,
        "CREATE TABLE lines AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3000) "
        "SELECT i, iif(i < 3000, 7, 'A7') AS sku, iif(i < 3000, NULL, 2.5) AS price FROM n",
    )
    Database(url).copy_query("SELECT * FROM lines", tmp_path / "rows")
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
