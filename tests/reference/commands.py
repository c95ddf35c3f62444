"""The command line, from the arguments that cyclopts assembles. Its own docs repeat each shared flag."""

import inspect

from basket.cli import COMMANDS, application
from basket.cli.output import Output
from tests.reference.markdown import anchor, default_of, kind_of, prose, table
from tests.reference.options import group_of, link

_INTRODUCTION = """\
# Commands

`basket COMMAND --help` prints the same, with the shared [options](options.md) spelt out. `python -m basket`
is the same program. Results go to stdout, and what was chosen or dropped to stderr. A mistake is one sentence
there, and exit status 2. Repeat a flag to give it a list.

`FILES` are [order exports](../reading.md), or a folder of them. `FOLDER` is a [model folder](../model.md)."""

VARIABLES = {
    "BASKET_THREADS": "Threads to use; else `NUMBA_NUM_THREADS`, else the cores that the process may use.",
    "BASKET_API_KEY": "The service's [secret key](../service.md#the-key).",
    "BASKET_CUSTOMER_KEY": "The key of [hashed customer ids](../model.md#customers).",
    "BASKET_CHECK_ADDRESSES": "For contributors: 1 [checks the kernels](../architecture.md#kernels).",
    "NUMBA_CACHE_DIR": "Where compiled kernels are kept, if not in the install or the user's cache folder.",
    "TMPDIR": "Where archives, downloads and the service's tables are unpacked.",
}


def page():
    found = commands()
    yield _INTRODUCTION
    yield table(
        ["To", "Commands"],
        [(heading, ", ".join(_link(name, found) for name in names)) for heading, names in COMMANDS.items()],
    )
    for name, app in found.items():
        yield from _section(name, app)
    yield "## Output"
    yield "These flags say where a command's table goes."
    holders = _holders(found["rules"])
    yield _table(each for each in arguments_of(found["rules"]) if holders.get(each.name) is Output)
    yield "## Environment"
    yield table(["Variable", "Meaning"], [(f"`{name}`", meaning) for name, meaning in VARIABLES.items()])


def commands():
    """The words after `basket` -> the cyclopts app of that command."""
    found = {}
    for name in (name for names in COMMANDS.values() for name in names):
        app = application(name)[name]
        if app.default_command:
            found[name] = app
        else:
            found |= {f"{name} {part}": app[part] for part in app if not part.startswith("-")}
    return found


def arguments_of(app):
    return list(app.assemble_argument_collection(parse_docstring=True).filter_by(show=True))


def _link(name, found):
    first = next(words for words in found if words.split()[0] == name)
    return f"[{name}](#{anchor(first)})"


def _section(name, app):
    own, shared, holders = [], [], _holders(app)
    for argument in arguments_of(app):
        holder = holders.get(argument.name)
        if holder is Output:
            shared.append("[Output](#output)")
        elif holder and group_of(holder):
            shared.append(link(group_of(holder)))
        else:
            own.append(argument)
    usage = [_usage(each) for each in own if each.required or not each.name.startswith("-")]
    about = inspect.getdoc(app.default_command).partition("\nParameters\n")[0]
    yield f"## {name}"
    yield f"`{' '.join(['basket', name, *usage])}`"
    yield prose(about) + (f" Also takes: {', '.join(dict.fromkeys(shared))}." if shared else "")
    yield _table(each for each in own if each.name not in ("FILES", "FOLDER"))


def _holders(app):
    """Flag -> the dataclass whose field it is."""
    return {child.name: each.hint for each in app.assemble_argument_collection() for child in each.children}


def _usage(argument):
    if argument.name.startswith("-"):
        return f"{argument.name} {'PATH' if argument.name == '--output' else argument.name[2:].upper()}"
    word = argument.name + "..." * argument.is_var_positional()
    return word if argument.required else f"[{word}]"


def _table(arguments):
    return table(["Argument", "Value", "Default", "Meaning"], map(_row, arguments))


def _row(argument):
    default = argument.field_info.default
    names = {argument.name, *(name for name in argument.names if len(name) == 2)}
    if argument.hint is bool:
        return f"`{argument.negatives[0] if default else argument.name}`", "", "", argument.parameter.help
    spelt = ", ".join(f"`{name}`" for name in sorted(names, key=len))
    return spelt, kind_of(argument.hint), default_of(default), argument.parameter.help
