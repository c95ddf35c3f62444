import sys
from typing import Annotated

from cyclopts import Parameter

from basket.cli.flags import Folder
from basket.cli.output import say
from basket.errors import SettingError


def erase(folder: Folder, /, *customers: Annotated[str, Parameter(required=True)]) -> None:
    """Erase customers from every kept version of a model, from its events, and from all later builds.

    Parameters
    ----------
    customers
        Their ids, as in the orders or as visitors. `-` reads UTF-8 lines from stdin, out of the shell's
        history.
    """
    from basket.experiments import lifecycle
    from basket.model import versions
    from basket.model.customers import usual_spelling

    try:
        given = sys.stdin.buffer.read().decode("utf-8-sig").split("\n") if customers == ("-",) else customers
    except UnicodeDecodeError:  # a guess could erase somebody else
        raise SettingError("The ids are not in UTF-8; save them so, and erase again.") from None
    if not (ids := {usual_spelling(text): text.strip() for text in given if text.strip()}):
        raise SettingError("No id was given; name the customers to erase.")
    try:
        erased = versions.erase(folder, ids.values())
    finally:  # a damaged version must not keep the events
        if visitors := lifecycle.erase(folder, ids.values()):
            print(f"Erased the events of {visitors:,} {'visitor' if visitors == 1 else 'visitors'}.")
    print(f"Found {erased.customers:,} of {len(ids):,} {'id' if len(ids) == 1 else 'ids'}.")
    if erased.versions:
        print(f"Erased from {erased.versions} {'version' if erased.versions == 1 else 'versions'}.")
        say(
            "Tables that were exported before still hold them; `basket run JOB.toml --no-build` renews those."
        )
    else:
        print("No kept version knows of them.")
    say("Later builds into this folder leave out their orders.")
