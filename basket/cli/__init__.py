"""The `basket` command. A command's module loads only when it runs, and imports its work lazily."""

import atexit
import errno
import gc
import io
import logging
import os
import sys

from cyclopts import App, CycloptsError, Group, Parameter

from basket.cli.help_page import HelpPage
from basket.cli.output import plain, say
from basket.cli.parsing import convert_exactly, mistake
from basket.errors import BasketError

# Heading -> name -> summary. `basket/cli/<name>.py` holds a function of that name.
COMMANDS = {
    "Start here": {
        "demo": "Run the whole job on a synthetic shop.",
        "inspect": "Show how an order export is understood.",
        "build": "Turn orders into a stored model.",
        "recommend": "Look up recommendations.",
    },
    "Analyse the orders": {
        "report": "Write the findings as a page or a workbook.",
        "rules": "List association rules.",
        "itemsets": "List the sets of items that are often bought together.",
        "utility": "List the sets of items that bring the most revenue or margin.",
        "categories": "List rules between categories, at one level or across several.",
        "segments": "Compare rules by store, country, weekday or another segment.",
        "changes": "Show which rules rose, fell, came or went between two periods.",
        "substitutes": "List items that are bought instead of each other.",
        "later": "List what an item's buyers buy in a later order.",
        "sequences": "List the patterns that customers follow from order to order.",
        "sequential-rules": "List what customers buy after a pattern of orders.",
    },
    "Decide": {
        "offers": "List the discounts on two products that could pay.",
        "promotions": "Measure what promotions did to their products and to others.",
        "delisting": "Show what is at risk if a product goes, and what replaces it.",
        "segment-items": "List what each store, month or kind of customer buys more of.",
    },
    "Run it each night": {
        "run": "Run a job file: the nightly build, its checks and its outputs.",
        "export": "Write the model's tables to files or a database.",
        "versions": "List, compare, roll back and prune a model's versions.",
        "erase": "Erase a customer from every kept version.",
    },
    "Recommend in a shop": {
        "serve": "Answer lookups over HTTP.",
        "merchandise": "Set stock, prices, blocks and pins, with no rebuild.",
        "experiment": "Measure what recommendations earn, against a holdout.",
        "evaluate": "Compare the recommenders on your own orders.",
    },
    "Less often": {
        "profile": "Show how many itemsets and rules each threshold gives.",
        "remeasure": "Count saved rules or itemsets in other orders.",
        "matrix": "Write the baskets as a sparse or one-hot matrix.",
        "predict": "Predict how a customer would rate products.",
    },
}


def application(called: str | None = None) -> App:
    """All commands. That which is `called` has its whole docstring for help, and the others a summary."""
    is_called = any(called in commands for commands in COMMANDS.values())
    app = App(
        name="basket",
        help="From a shop's order export to rules and recommendations.",
        default_parameter=Parameter(converter=convert_exactly, negative_iterable=()),
        help_format="markdown" if is_called else "plaintext",  # the list of commands saves that import
        help_formatter=HelpPage(),
    )
    for place, (heading, commands) in enumerate(COMMANDS.items()):
        group = Group(heading, sort_key=place)
        for position, (name, summary) in enumerate(commands.items()):
            text = None if name == called else summary
            function = f"basket.cli.{name}:{name}".replace("-", "_")
            app.command(function, name=name, help=text, group=group, sort_key=position)
    app["--help"].group = app["--version"].group = Group("Parameters", sort_key=len(COMMANDS))
    return app


def main() -> None:
    """A user's mistake ends in one sentence on stderr, and the error's exit status."""
    gc.set_threshold(500_000)  # imports, numba's above all, make many objects and no garbage
    atexit.register(gc.freeze)  # nor need the last collection walk them
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    _print_notices()
    try:
        _run(sys.argv[1:])
    except BasketError as error:
        say(f"basket: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    try:
        application(*arguments[:1])(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise mistake(error) from None
    finally:
        sys.stdout.flush()  # at exit, a closed pipe could not be caught


def _is_closed_pipe(error: OSError) -> bool:
    """The reader, such as `head`, has seen enough. Windows says only EINVAL, so one more write must tell."""
    if error.errno == errno.EINVAL:
        try:
            os.write(sys.stdout.fileno(), b"\n")
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _print_notices() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_PlainText())
    notices = logging.getLogger("basket")
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    notices.propagate = False


class _PlainText(logging.Formatter):
    """Notices quote the user's headers and values, which must not command the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(plain, super().format(record).split("\n")))
