"""A class's name finds one class."""

import ast
from collections import defaultdict
from pathlib import Path

import basket


def test_no_two_classes_share_a_name():
    package, files_of = Path(basket.__file__).parent, defaultdict(list)
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files_of[node.name.lstrip("_")].append(file.relative_to(package).as_posix())
    assert "Baskets" in files_of
    assert {name: files for name, files in files_of.items() if len(files) > 1} == {}
