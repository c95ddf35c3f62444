"""What all commands share: how flags are read, and their help."""

import subprocess
import sys

import pytest

from tests.reference.commands import arguments_of, commands

COMMANDS = commands()


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("demo", ""),
        ("rules", "orders.csv"),
        ("recommend", "model"),
        ("export", "model -o tables"),
        ("versions prune", "model"),
    ],
)
def test_no_count_is_rounded(run, name, rest):
    flags = [each.name for each in arguments_of(COMMANDS[name]) if each.hint in (int, int | None)]
    assert flags
    for flag in flags:
        refusal = run(*name.split(), *rest.split(), flag, "6e-1", status=2).err
        assert refusal == f"basket: {flag} is 6e-1; give a whole number.\n"


def test_a_whole_number_may_be_written_as_a_float(run, tmp_path):
    (tmp_path / "baskets.txt").write_text("tea,cup\ntea,cup\ntea,pot\n")
    done = run("itemsets", tmp_path / "baskets.txt", "--min-count", "3.0", "--max-rows", "1e6", "--json")
    assert done.out.count('"items"') == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rules", "FILES is missing; give the order exports, or a folder of them."),
        ("build orders.csv", "--output is missing; give the model folder: new, empty, or"),
        ("recommend model --item A B", "'B' has no place here; repeat a flag for each value"),
    ],
)
def test_a_mistake_names_its_fix(run, words, message):
    assert message in run(*words.split(), status=2).err


def test_every_argument_is_explained():
    silent = [
        (name, a.name) for name, app in COMMANDS.items() for a in arguments_of(app) if not a.parameter.help
    ]
    assert silent == []


def test_help_has_the_whole_docstring_and_no_python(run):
    page = " ".join(run("help", "rules").out.replace("│", " ").split())
    assert "For the few that matter" in page
    assert "[repeatable]" in page
    assert [text for text in ("()", "False", "--no-json", "ARGS") if text in page] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "basket", "build", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "cyclopts" in imports
    assert {"numpy", "polars", "numba"}.isdisjoint(imports)
