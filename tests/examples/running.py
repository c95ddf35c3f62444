"""Takes a page's blocks from top to bottom, in one folder, one shell and one Python namespace."""

import doctest
import json
import os
import re
import sys
import tomllib
from contextlib import chdir, closing
from pathlib import Path
from unittest.mock import patch

from adbc_driver_postgresql import dbapi

import basket
from basket.cli import application
from basket.jobs.job_file import read_job
from tests.examples import sample
from tests.examples.pages import blocks_of
from tests.examples.shell import Shell, basket_call, commands_of, run_basket

_ONLY_SHOWN = ("text", "html", "css", "js", "php", "powershell")


def run_page(page, folder, variables=(), **names):
    """Run every example of a page, such as "docs/jobs.md", in a folder.

    `variables` join the environment, and `names` the Python namespace.
    """
    blocks = blocks_of(page)
    sample.furnish(folder)
    for block in blocks:
        if block.name:
            (folder / block.name).write_text(block.text, "utf-8")
    namespace = {
        "basket": basket,
        "baskets": sample.read_orders(folder),
        "model": basket.load(folder / "my-model"),
    }
    namespace |= names
    with (
        chdir(folder),
        patch.dict(os.environ, _environment(folder) | dict(variables)),
        closing(Shell()) as shell,
    ):
        for block in blocks:
            try:
                _check(block) if block.needs else _run(block, shell, namespace)
            except Exception as error:
                error.add_note(f"In the example at {block}")
                raise


def _environment(folder):
    """libpq finds no server but one that the caller names, and `python` is this one."""
    return {
        "PGPORT": "no-server",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PWD": str(folder),
        "BASKET_API_KEY": "the-key-of-the-examples",
    }


def _run(block, shell, namespace):
    match block.language:
        case "sh":
            for command in commands_of(block.text):
                shell.run(command)
        case "python":
            exec(_compiled(block), namespace)
        case "pycon":
            test = doctest.DocTestParser().get_doctest(
                block.text, namespace, block.page, block.page, block.line
            )
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            namespace |= test.globs
        case "toml" if block.name:
            if not any(block.name in other.text for other in blocks_of(block.page)):
                run_basket("run", block.name)
        case "toml":
            run_basket("run", _as_job(block))
        case "sql":
            _run_sql(block)
        case "json":
            for document in re.split(r"(?m)^(?=[{\[])", block.text)[1:]:
                json.loads(document)
        case other:
            assert block.name or other in _ONLY_SHOWN, f"Nothing runs the language {other!r}."


def _check(block):
    """What can be told without running: syntax, flags and keys."""
    match block.language:
        case "sh":
            for _, arguments in filter(None, map(basket_call, commands_of(block.text))):
                application().parse_args(arguments, exit_on_error=False, print_error=False)
        case "python":
            _compiled(block)
        case "toml":
            with patch.dict(os.environ, dict.fromkeys(re.findall(r"\$\{(\w+)\}", block.text), "a-value")):
                read_job(_as_job(block))


def _compiled(block):
    return compile("\n" * block.line + block.text, block.page, "exec")


def _as_job(block):
    """A job file of the block, with a model and a source where it has none."""
    given = tomllib.loads(block.text)
    model = "" if given.keys() & {"model", "study"} else f'model = "model-{block.line}"\n'
    source = "" if "source" in given else '[source]\nfiles = "orders.csv"\n'
    Path("example.toml").write_text(model + block.text + source, "utf-8")
    return "example.toml"


def _run_sql(block):
    with dbapi.connect(os.environ["SHOP_DATABASE"]) as connection, connection.cursor() as cursor:
        for statement in block.text.split(";\n")[:-1]:
            cursor.execute(statement)
            assert cursor.fetchall(), f"No row answers {statement}"
