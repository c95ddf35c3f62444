"""Temporary alias, for code that has yet to move to the new names."""

# ruff: noqa
from basket.data.packing import *
