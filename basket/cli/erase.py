import sys
from typing import Annotated

from cyclopts import Parameter

from basket.cli.flags import Folder
from basket.cli.output import say


def erase(folder: Folder, /, *customers: Annotated[str, Parameter(required=True)]) -> None:
    """Erase customers' ids and histories from every kept version of a model.

    Parameters
    ----------
    customers
        Their ids as the orders give them. `-` reads one a line from stdin, out of the shell's history.
    """
    from basket.model import versions

    ids = [line.strip() for line in sys.stdin] if customers == ("-",) else customers
    if changed := versions.erase(folder, ids):
        print(f"Erased from {changed} {'version' if changed == 1 else 'versions'}.")
        say("The next build learns them again, unless they leave the orders or exclude_customers names them.")
    else:
        print("No kept version knows of them.")
