"""`basket.read` beside a bare `polars.read_csv`: time and peak memory, on CSV files of several kinds.

    python -m benchmarks.reading [--lines 10000000] [--keep FOLDER] [KIND ...]

Each measurement is a process of its own that has made its imports, and the best of the repeats counts.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

RETAIL = Path(__file__).parents[2] / "shared" / "data" / "online_retail.parquet"


def retail(lines: int) -> pl.DataFrame:
    """Online Retail (Chen, UCI) again and again under new numbers: returns, postage, guests, long names."""
    year = pl.read_parquet(RETAIL)
    years = [
        year.with_columns(
            pl.col("InvoiceNo") + f"-{n}",
            pl.col("CustomerID") + 10_000 * n,
            pl.col("InvoiceDate") + pl.duration(days=380 * n),
        )
        for n in range(-(-lines // year.height))
    ]
    return pl.concat(years).head(lines)


def shop(lines: int) -> pl.DataFrame:
    """A synthetic web shop with 20,000 products and small orders."""
    from basket.demo import generate_shop

    return generate_shop(orders=lines // 4, items=20_000).lines.head(lines)


def ids(lines: int) -> pl.DataFrame:
    """Two columns of whole numbers: the least work for a bare read, which need not keep `007` from `7`."""
    return shop(lines).select("order_id", product_id=pl.col("sku").rank("dense"))


def narrow(lines: int) -> pl.DataFrame:
    return shop(lines).select("order_id", "sku", "quantity", "unit_price")


def chain(lines: int) -> pl.DataFrame:
    """The most memory a line: long text ids, 100,000 products, small orders, half of them one `guest`'s,
    and returns that name no order."""
    random, orders = np.random.default_rng(0), lines // 5
    order = np.sort(random.integers(0, orders, lines))
    customer = (random.random(orders) ** 2 * orders / 6).astype(int) * (random.random(orders) < 0.5)
    item = (random.random(lines) ** 4 * 100_000).astype(int)
    sign = np.where(random.random(orders) < 0.02, -1, 1)
    numbers = pl.DataFrame({"order": order, "customer": customer[order], "item": item})
    email = pl.when(pl.col("customer") > 0).then(pl.format("first.last{}@example.com", "customer"))
    return numbers.select(
        order_id=pl.format("{}-{}", pl.col("order").hash(1) // 1000, pl.col("order").hash(2) // 10),
        order_date=pl.from_epoch(pl.col("order") * 60_000_000 // orders + 1_700_000_000),
        customer_id=email.otherwise(pl.lit("guest")),
        sku=pl.format("SKU-{}", "item"),
        product_name=pl.format("A fine product number {}", "item"),
        quantity=random.geometric(0.6, lines) * sign[order],
        unit_price=(random.integers(50, 9000, 100_000)[item] * random.choice([1, 1, 0.9], lines)).round()
        / 100,
    )


KINDS: dict[str, Callable[[int], pl.DataFrame]] = {
    kind.__name__: kind for kind in (retail, shop, chain, narrow, ids)
}


def measure(reader: str, path: str) -> None:
    if reader == "basket":
        from basket.ingest import read
    else:
        read = pl.read_csv  # type: ignore[assignment]
    started = time.perf_counter()
    read(path)
    print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def run(*arguments: object) -> list[float]:
    """A child inherits its parent's peak memory, so the parent leaves all work to children."""
    command = [sys.executable, "-m", "benchmarks.reading", *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="folder in which the files are kept for the next run")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--write", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(*options.measure)
    if options.write:
        return KINDS[options.kinds[0]](options.lines).write_csv(
            options.write, datetime_format="%Y-%m-%d %H:%M:%S"
        )
    print("file      MB  read_csv s  read s  ratio  read_csv MB  read MB  ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in options.kinds:
            path = (options.keep or Path(scratch)) / f"{kind}-{options.lines}.csv"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                run(kind, "--lines", options.lines, "--write", path)
            runs = [
                run("--measure", "polars", path) + run("--measure", "basket", path)
                for _ in range(options.repeats)
            ]
            bare, bare_peak, ours, peak = map(min, zip(*runs, strict=True))
            print(
                f"{kind:7} {path.stat().st_size / 1e6:4.0f} {bare:11.2f} {ours:7.2f} {ours / bare:6.2f} "
                f"{bare_peak:12.0f} {peak:8.0f} {peak / bare_peak:6.2f}"
            )
    return None


if __name__ == "__main__":
    main()
