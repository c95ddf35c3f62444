"""Formulas over four counts: both, left, right and total."""
