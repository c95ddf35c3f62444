"""Temporary alias, for code that has yet to move to the new names."""

# ruff: noqa
from basket.mining.null_model import *

log_chance, log_chances = log_p_value, log_p_values
