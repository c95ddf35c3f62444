"""The `basket` command. A command's module loads only when it runs, and imports its work lazily."""

import atexit
import gc
import logging
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from basket.cli.output import plain, say
from basket.errors import BasketError

# name -> help. `basket/cli/<name>.py` holds a function of that name.
_COMMANDS = {
    "demo": "Run the whole job on a synthetic shop.",
    "inspect": "Show how an order export is understood.",
    "build": "Turn orders into a stored model.",
    "itemsets": "List the sets of items that are often bought together.",
    "rules": "List association rules.",
    "profile": "Show how many itemsets and rules each threshold gives.",
    "remeasure": "Count saved rules or itemsets in other orders.",
    "categories": "List rules between categories, at one level or across several.",
    "segments": "Compare rules by store, country, weekday or another segment.",
    "changes": "Show which rules rose, fell, came or went between two periods.",
    "substitutes": "List items that are bought instead of each other.",
    "later": "List what an item's buyers buy in a later order.",
    "matrix": "Write the baskets as a sparse or one-hot matrix.",
    "recommend": "Look up recommendations in a model.",
    "predict": "Predict how a customer would rate products.",
    "evaluate": "Compare the methods on your own orders.",
    "report": "Write the findings as a page or a workbook.",
    "export": "Write a model's tables to files or a database.",
    "serve": "Answer lookups over HTTP.",
    "merchandise": "Set stock, prices, blocks and pins, with no rebuild.",
    "run": "Run a job file: the nightly build, its checks and its outputs.",
    "versions": "List, compare, roll back and prune a model's versions.",
    "erase": "Erase a customer from every kept version.",
}


class _PlainText(logging.Formatter):
    """Notices quote the user's headers and values, which must not command the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(plain, super().format(record).split("\n")))


def main() -> None:
    """A user's mistake ends in one sentence on stderr and exit status 2."""
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor need the last collection walk them
    app = App(
        name="basket",
        help="From a shop's order export to rules and recommendations.",
        default_parameter=Parameter(negative_iterable=()),
    )
    for position, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"basket.cli.{name}:{name}", name=name, help=summary, sort_key=position)
    notices = logging.getLogger("basket")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_PlainText())
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        app(exit_on_error=False, print_error=False)
    except (BasketError, CycloptsError) as error:
        say(f"basket: {error}")
        sys.exit(getattr(error, "exit_status", 2))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
