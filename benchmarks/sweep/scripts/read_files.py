"""The floor of a command: polars starts, and reads a CSV file or all the tables of a model."""

import sys
from pathlib import Path

import polars as pl

source = Path(sys.argv[1])
tables = list(map(pl.read_parquet, source.rglob("*.parquet"))) if source.is_dir() else [pl.read_csv(source)]
