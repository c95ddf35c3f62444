"""cyclopts' help page, without the Python in it: no `[default: ()]`, and no `--no-` for what is off."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cyclopts.help import HelpEntry, HelpPanel
    from rich.console import Console, ConsoleOptions

_UNSET = ("()", "{}", "False")


class HelpPage:
    """Wraps cyclopts' formatter, which a command that shows no help need not import."""

    def __call__(self, console: Console, options: ConsoleOptions, panel: HelpPanel) -> None:
        from cyclopts.help import DefaultFormatter

        DefaultFormatter()(console, options, panel.copy(entries=list(map(_tidy, panel.entries))))

    def render_usage(self, console: Console, _options: ConsoleOptions, usage: Any) -> None:
        console.print("Usage:", usage)


def _tidy(entry: HelpEntry) -> HelpEntry:
    from rich.text import Text

    if entry.default == "False":
        entry = entry.copy(negative_names=())
    if entry.default in _UNSET:
        entry = entry.copy(default=None)
    elif entry.default and entry.default.startswith("("):
        entry = entry.copy(default=entry.default.strip("(,)").replace("'", ""))
    if entry.metavar and entry.metavar.endswith("...") and not entry.positional_label:
        entry.description.append(Text("[repeatable]", style="dim"))  # it takes one value at a time
        entry = entry.copy(metavar=entry.metavar.removesuffix("..."))
    return entry
