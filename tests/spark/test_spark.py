"""On a real cluster of two executors, bound to loopback. They share one module, so that it starts once."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import basket
from basket.errors import ClusterError, InputError, SettingError, TooManyRowsError
from basket.exports.files import with_plain_text
from basket.settings.spark import SparkSettings
from basket.spark.partitions import SparkPartitions
from basket.spark.session import PARTITIONS, spark_session
from tests.examples import run_page
from tests.mining import naive, naive_sequences
from tests.service.conftest import running

CHECKOUT = Path(__file__).parents[2]
SAMPLE = CHECKOUT / "data" / "synthetic-orders.csv"

pytestmark = [
    pytest.mark.skipif(
        not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Java is not installed"
    ),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]


@pytest.fixture(scope="module")
def spark():
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    config = {f"spark.{role}.extraJavaOptions": quick_start for role in ("driver", "executor")}
    before = set(os.environ)
    with spark_session(
        SparkSettings(master="local-cluster[2,1,1024]", config=config | {PARTITIONS: "3"})
    ) as spark:
        yield spark
    assert {"PYSPARK_PYTHON", "SPARK_LOCAL_IP"} & set(os.environ) <= before


def frame_of(spark, table):
    return spark.createDataFrame(table.to_arrow(compat_level=pl.CompatLevel.oldest()))


def assert_same_rows(on_spark, local):
    assert local.height
    assert_frame_equal(pl.DataFrame(on_spark.toArrow()), with_plain_text(local), check_exact=True)


def test_a_frame_of_lists_gives_the_local_tables_row_for_row(spark):
    lists, min_count = naive.shop("sparse", seed=0)
    frame, baskets = frame_of(spark, pl.DataFrame({"items": lists})), basket.read(lists)
    for mine, options in [
        (basket.frequent_itemsets, {"min_count": min_count}),
        (basket.association_rules, {"min_support": 0.002, "min_confidence": 0.5}),
        (basket.similar_items, {"score": "jlh", "k": 5}),
    ]:
        local = mine(baskets, **options)
        assert_same_rows(mine(frame, **options), local)


def test_column_names_are_taken_as_they_are(spark):
    names = {"order_id": "order.id", "sku": "line.`sku`", "order_date": "order.date", "quantity": "Order.ID"}
    lines = pl.read_csv(SAMPLE, try_parse_dates=True).select(*names).head(300)
    frame = frame_of(spark, lines).toDF(*names.values())
    roles = {"order": "order.id", "item": "line.`sku`", "time": "order.date"}
    here, there = basket.read(lines.rename(names), **roles), basket.read(frame, **roles)
    assert_frame_equal(there.catalogue, here.catalogue)
    with pytest.raises(InputError, match="two columns named 'sku'"):
        basket.read(frame.toDF("order_id", "sku", "date", "sku"))


@pytest.mark.parametrize(
    "settings", [{"master": "sc://127.0.0.1"}, {"config": {"spark.remote": "sc://127.0.0.1"}}]
)
def test_spark_connect_is_refused_before_anything_starts(settings):
    with pytest.raises(SettingError, match="Spark Connect"), spark_session(SparkSettings(**settings)):
        pass


def test_order_lines_are_read_and_cleaned_as_on_one_machine(spark):
    lines = (
        pl.read_csv(SAMPLE, try_parse_dates=True).sample(fraction=1, shuffle=True, seed=0).sort("order_id")
    )
    here, there = basket.read(lines), basket.read(frame_of(spark, lines))
    assert_frame_equal(there.catalogue, here.catalogue)
    assert (len(there), there.report.dropped) == (len(here), here.report.dropped)
    for mine, options in [
        (basket.frequent_itemsets, {"min_count": 3, "kind": "closed", "containing": "COF-1008"}),
        (basket.association_rules, {"min_count": 5, "fdr": 0.05, "measures": "customers"}),
        (basket.similar_items, {"per": "customer"}),
    ]:
        local = mine(here, **options)
        assert_same_rows(mine(there, **options), local)

    none = basket.frequent_itemsets(there, min_support=1)
    assert none.count() == 0
    assert none.schema.simpleString() == "struct<items:array<string>,count:bigint,support:double>"
    with pytest.raises(TooManyRowsError, match="raise max_rows"):
        basket.similar_items(there, max_rows=10)
    with pytest.raises(SettingError, match="Spark"):
        basket.substitutes(there)


def test_what_reaches_the_driver_is_far_less_than_the_baskets(spark, monkeypatch):
    total = 300_000
    frame = spark.range(total, numPartitions=2).selectExpr(
        "array(id % 7, 10 + id % 11, 30 + id % 13) AS items"
    )
    sizes, to_arrow = [], type(frame).toArrow
    monkeypatch.setattr(
        type(frame), "toArrow", lambda own: sizes.append((table := to_arrow(own)).nbytes) or table
    )
    assert basket.frequent_itemsets(frame, min_count=1).count() == 8 * 12 * 14 - 1
    assert 0 < sum(sizes) < total  # bytes, where a basket has 12


def test_parts_keep_their_order_their_large_values_and_their_errors(spark):
    numbers = SparkPartitions.of(spark, range(9))
    assert numbers.total(lambda number: [number]) == list(range(9))

    def refuse(number):
        if number == 1:
            raise InputError("This part is wrong; mend it.")
        return [(0, bytes([number]) * 9_000_000)]

    def regrouped(values):
        return SparkPartitions.of(spark, values).regroup(refuse, lambda _, pieces: pieces, 2)

    summary = regrouped([2, 0]).gather(lambda pieces: [(len(piece), piece[-1]) for piece in pieces])
    assert summary == [[(9_000_000, 2), (9_000_000, 0)], []]
    with pytest.raises(InputError, match="This part is wrong"):
        regrouped([1]).gather(len)
    with pytest.raises(ClusterError, match=r"no_such_package.*PYSPARK_PYTHON"):
        SparkPartitions.of(spark, [0]).gather(lambda _: __import__("no_such_package"))


def test_kept_parts_are_not_taken_for_those_of_a_changed_file(spark, tmp_path):
    file, kept = tmp_path / "orders.txt", []
    for text in ("monday", "tuesday"):
        file.write_text(text)
        kept.append(SparkPartitions.of(spark, [file]).map(Path.read_text).kept())
        assert kept[-1].gather(str) == [text]


def test_the_job_publishes_the_local_model_and_the_service_opens_it(spark, tmp_path):
    for name in ("pipelines", "data"):
        shutil.copytree(CHECKOUT / name, tmp_path / name, ignore=shutil.ignore_patterns("out"))
    record = basket.run_job(tmp_path / "pipelines" / "spark.toml")
    assert (record.status, record.settings["engine"]) == ("published", "spark")

    folder, here = tmp_path / "pipelines" / "out" / "spark-model", basket.build(SAMPLE)
    there = basket.load(folder)
    assert record.quality == here.version.info["expected"]
    for name in ("catalogue", "itemsets", "rules", "bundles", "neighbours.commonality", "histories"):
        assert_frame_equal(there.version.tables[name], here.version.tables[name], rel_tol=1e-3)
    for name in ("complements", "complements.rows", "alternatives", "alternatives.rows"):
        assert here.version.tables[name].height
        assert_frame_equal(there.version.tables[name], here.version.tables[name])
    with running(folder) as server:
        found = server.ids("/v1/also-bought", item="COF-1008")
    assert found == [each.item for each in here.also_bought("COF-1008")]


def test_an_executor_reads_a_jobs_query(spark, tmp_path):
    pl.read_csv(SAMPLE).write_database("lines", f"sqlite:///{tmp_path}/shop.db", engine="adbc")
    source = '[source]\ndatabase = "sqlite:///shop.db"\nquery = "SELECT * FROM lines"'
    rows = []
    for engine in ("local", "spark"):
        (tmp_path / "job.toml").write_text(f'model = "model"\nengine = "{engine}"\n{source}')
        rows.append(basket.run_job(tmp_path / "job.toml", dry_run=True).rows)
    assert rows[0] == rows[1] and rows[0]["orders"] == 980


def test_the_page_of_the_manual(spark, tmp_path):
    run_page("docs/spark.md", tmp_path, spark=spark)


def test_sequences_of_several_items_a_step_equal_sparks_prefixspan(spark):
    from pyspark.ml.fpm import PrefixSpan

    histories = naive_sequences.random_histories(0, 64, 10, 6, 3)
    lists = [[sorted(items) for _, items in history] for history in histories]
    frame = frame_of(spark, pl.DataFrame({"sequence": lists})).coalesce(1)
    theirs = (
        PrefixSpan(minSupport=4 / 64, maxPatternLength=100).findFrequentSequentialPatterns(frame).collect()
    )
    ours = naive_sequences.as_dict(basket.frequent_sequences(basket.read(lists, shape="sequences"), 4 / 64))
    assert ours == {naive_sequences.as_pattern(steps): count for steps, count in theirs}
    assert any(len(pattern) > 2 and max(map(len, pattern)) > 1 for pattern in ours)
