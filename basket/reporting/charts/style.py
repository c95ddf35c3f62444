"""What the charts share. Colours are from the palettes of Okabe and Ito, and of Paul Tol, which stay apart
for colour-blind readers; none carries a meaning that position, shape or text does not carry too.
"""

import html
import textwrap
from typing import Any
from unicodedata import east_asian_width

Figure = dict[str, Any]
"""A plotly figure as plain data: `data` and `layout`."""

INK, MUTED, RULE = "#1b2530", "#566270", "#e3e6ea"
BLUE, ORANGE, GREY = "#0b62a4", "#c8570a", "#a9b2bc"
GROUPS = ("#0b62a4", "#c8570a", "#117733", "#882255", "#332288", "#8a7a14", "#1b8a80", "#aa4499", "#566270")
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
_CLEAR = "rgba(0,0,0,0)"


def figure(data: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    usual = {
        "template": {"layout": {}},
        "height": height,
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        "dragmode": False,
        "showlegend": False,
    }
    return {"data": data, "layout": usual | layout}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    usual = {
        "gridcolor": RULE,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
        "ticklabelstandoff": 4,
    }
    return usual | {"title": {"text": title, "standoff": 10, "font": {"size": 12}}} | options


def literal(text: str) -> str:
    """Text that plotly shows as it is: it would read tags as markup, and `$...$` as mathematics."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def shortened(text: str, width: int) -> str:
    """The middle goes, as the end of a name often holds its colour, size or number."""
    if len(text) <= width:
        return text
    tail = width * 2 // 5
    return f"{text[: width - tail - 1].rstrip()}…{text[-tail:].lstrip()}"


def wrapped(text: str, ems: float, most_lines: int) -> str:
    """A literal label of a few lines, none wider than `ems` times the size of its font."""
    for width in range(int(2 * ems), 2, -1):
        room = width * most_lines
        while len(lines := textwrap.wrap(shortened(text, room), width)) > most_lines:
            room -= 2
        if all(sum(map(_ems, line)) <= ems for line in lines):
            break
    return "<br>".join(map(literal, lines))


def _ems(letter: str) -> float:
    """A generous guess at a letter's width, as the reader's font is not known."""
    if letter in "MWmw@%…" or east_asian_width(letter) in "WF":
        return 1
    return 0.36 if letter in " Iijl.,'" else 0.74 if letter.isupper() else 0.63
