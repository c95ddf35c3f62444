import inspect
import re
from pathlib import Path

import pytest

import basket
from tests.reference import pages
from tests.reference.commands import VARIABLES
from tests.reference.python import NAMES


@pytest.fixture(scope="module")
def made():
    return pages()


def test_the_reference_is_current(made):
    root = Path(__file__).parents[2]
    stale = [path for path, text in made.items() if (root / path).read_text("utf-8") != text]
    assert stale == [], "Run `python -m tests.reference`."


def test_every_row_has_its_meaning(made):
    assert [row for text in made.values() for row in re.findall(r"(?m)^\| (\S+) .*\|  \|$", text)] == []


def test_every_variable_is_there():
    source = "".join(path.read_text("utf-8") for path in Path(basket.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\bBASKET_[A-Z_]+", source)) <= set(VARIABLES)


def test_every_public_name_is_there_with_its_options():
    groups = {name: titles for names in NAMES.values() for name, titles in names.items()}
    assert set(groups) == set(basket.__all__)
    for name, titles in groups.items():
        if inspect.isfunction(function := getattr(basket, name)):
            assert bool(titles) == bool(inspect.getfullargspec(inspect.unwrap(function)).varkw), name
