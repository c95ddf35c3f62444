"""Frequently bought together."""
