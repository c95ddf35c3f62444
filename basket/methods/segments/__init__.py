"""Significant terms of a segment of customers."""
