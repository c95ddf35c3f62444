"""Temporary alias, for code that has yet to move to the new names."""

# ruff: noqa
from tests.partitions import partitioned as in_parts
