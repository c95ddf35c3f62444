"""basket on Spark, beside MLlib's FPGrowth on the same cluster and the same cached DataFrame.

    python -m benchmarks.spark [race] [growth]

`race` times each call until its last row has been made on the executors, and compares the results.
`growth` reads from Spark's event log what is shuffled as the data grows.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import polars as pl
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf

import basket
from basket.settings.spark import SparkSettings
from basket.spark.session import spark_session
from benchmarks.large_shops import SHAPES, write_shop
from benchmarks.mining import load

CLUSTER = "local-cluster[2,1,4096]"
ITEMS = 100_000
RACES = [
    # data, task, min_count
    ("retail", "itemsets", 882),
    ("retail", "itemsets", 7),
    ("T10I4D100K", "itemsets", 20),
    ("T10I4D100K", "rules", 60),
    ("mushroom", "itemsets", 813),
    ("connect", "itemsets", 54046),
    ("2,000,000", "itemsets", 20),
]
LINES = (1_000_000, 10_000_000, 100_000_000)


def ours(task: str, frame: DataFrame, count: int, _: int) -> DataFrame:
    if task == "rules":
        rules = basket.association_rules(frame, min_count=count, min_confidence=0.5, max_consequent=1)
        return rules.select(sf.concat("antecedent", "consequent").alias("items"), "count")
    return basket.frequent_itemsets(frame, min_count=count).select("items", "count")


def mllib(task: str, frame: DataFrame, count: int, total: int) -> DataFrame:
    model = FPGrowth(minSupport=(count - 0.5) / total, minConfidence=0.5).fit(frame)
    if task == "rules":
        counts = sf.round(sf.col("support") * total).cast("long").alias("count")
        return model.associationRules.select(sf.concat("antecedent", "consequent").alias("items"), counts)
    return model.freqItemsets.select("items", sf.col("freq").alias("count"))


def digest(table: Callable[[], DataFrame]) -> tuple[float, tuple[int, int]]:
    """The seconds, the rows and a checksum of each row's items and count."""
    start = time.perf_counter()
    row = sf.hash(sf.array_sort("items"), "count")
    found = table().select(sf.count("*"), sf.sum(row)).collect()[0]
    return time.perf_counter() - start, tuple(found)


def synthetic(lines: int, folder: Path) -> Path:
    """Order lines with ten to an order, of 100,000 items."""
    if not (path := folder / f"{lines}.parquet").exists():
        write_shop(path, SHAPES["anonymous"], lines, ITEMS)
    return path


def as_lists(spark: SparkSession, name: str, folder: Path) -> DataFrame:
    if name[0].isdigit():
        lines = pl.read_parquet(synthetic(int(name.replace(",", "")), folder))
        table = (
            lines.group_by("order_id", maintain_order=True).agg(items=pl.col("sku").unique()).select("items")
        )
    else:
        table = pl.DataFrame({"items": load(name)}).with_columns(pl.col("items").list.unique())
    table.write_parquet(path := folder / "lists.parquet")
    return spark.read.parquet(str(path)).repartition(spark.sparkContext.defaultParallelism).cache()


def race(spark: SparkSession, folder: Path) -> None:
    print("data, task, min_count | rows | MLlib s | basket s | ratio")
    ratios = []
    for number, (name, task, count) in enumerate([("mushroom", "rules", 3000), *RACES]):
        frame = as_lists(spark, name, folder)
        asked = task, frame, count, frame.count()
        (theirs, expected), (own, found) = (digest(partial(tool, *asked)) for tool in (mllib, ours))
        assert found == expected, (name, task, count, found, expected)
        label = f"{name}, {task}, {count}" + ("" if number else " (the first call, which warms both up)")
        print(f"{label} | {found[0]:,} | {theirs:.1f} | {own:.1f} | {theirs / own:.1f}x", flush=True)
        ratios.append(theirs / own)
        frame.unpersist()
    print(f"Geometric mean after the first: {geometric_mean(ratios[1:]):.1f}x; lowest {min(ratios[1:]):.1f}x")


def growth(spark: SparkSession, folder: Path) -> dict[str, str]:
    """Each step runs as a job group, whose name leads to its times."""
    times = {}
    for lines in LINES:
        path, count = synthetic(lines, folder), lines // 100_000
        steps: dict[str, Callable[[Any], Any]] = {
            "itemsets": partial(basket.frequent_itemsets, min_count=count),
            "neighbours": basket.similar_items,
        }
        read = partial(basket.read, order="order_id", item="sku")
        seconds = defaultdict(list)
        for source in (spark.read.parquet(str(path)), path):
            spark.sparkContext.setJobGroup(f"{lines:,} | read", "")
            start = time.perf_counter()
            baskets = read(source)
            seconds["read"].append(time.perf_counter() - start)
            for name, step in steps.items():
                spark.sparkContext.setJobGroup(f"{lines:,} | {name}", "")
                start = time.perf_counter()
                step(baskets)
                seconds[name].append(time.perf_counter() - start)
        times |= {f"{lines:,} | {name}": f"{each[0]:.1f} | {each[1]:.1f}" for name, each in seconds.items()}
    return times


def shuffles(log: Path) -> Iterator[tuple[str, int, int, int]]:
    """For each job group: the tasks that read a shuffle, all that they read, and the most that one did."""
    groups, read = {}, defaultdict(list)
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerJobStart":
            groups |= dict.fromkeys(event["Stage IDs"], event["Properties"].get("spark.jobGroup.id"))
        elif event["Event"] == "SparkListenerTaskEnd":
            metrics = event["Task Metrics"]["Shuffle Read Metrics"]
            if size := metrics["Remote Bytes Read"] + metrics["Local Bytes Read"]:
                read[groups[event["Stage ID"]]].append(size)
    return ((group, len(sizes), sum(sizes), max(sizes)) for group, sizes in read.items() if group)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["race", "growth"])
    tasks = parser.parse_args().tasks
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (events := folder / "events").mkdir()
        config = {
            "spark.driver.memory": "3g",
            "spark.executor.memory": "4g",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": events.as_uri(),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
        }
        with spark_session(SparkSettings(master=CLUSTER, config=config)) as spark:
            if "race" in tasks:
                race(spark, folder)
            times = growth(spark, folder) if "growth" in tasks else {}
        if times:
            print("lines | step | parts | shuffled MB | largest part MB | Spark s | one process s")
            for group, parts, size, largest in shuffles(next(events.glob("app-*"))):
                print(f"{group} | {parts} | {size / 1e6:,.0f} | {largest / 1e6:,.1f} | {times[group]}")


if __name__ == "__main__":
    main()
