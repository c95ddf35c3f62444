"""Runs the examples of a page of the manual. docs/contributing.md has the rules for writing them."""

from tests.examples.running import run_page

__all__ = ["run_page"]
