"""Typed settings. One class stands behind a function's keywords and a command's flags."""
