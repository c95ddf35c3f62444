"""What a header says: it is split into known words, whose concepts are matched against each role."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from basket.ingest import lexicon

SURE, PARTIAL, DOUBTFUL = range(3)

MAIN_ROLES = ("order", "item", "name", "customer", "time", "quantity", "price", "total", "rating")
PRODUCT_FACTS = ("category", "parent", "url", "image", "brand")
"""The roles by which an order line describes its product."""

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BRACKETS = re.compile(r"[(\[（【].*?[)\]）】]")
_LESS = re.compile(r"\(\s*-.*\)")  # as in `Quantity (- Refund)`
_OF_A_TABLE = re.compile(r"(.*[^\s\[])?\[([^\[\]]+)\]")  # as Power BI writes `Sales[Quantity]`
_LONGEST_HEADER = 80


class Meaning(NamedTuple):
    concepts: frozenset[str]
    whole: bool
    """Whether every word of the header is known."""


class Fit(NamedTuple):
    """How well a header fits a role; less is better."""

    tier: int
    rank: int


@lru_cache(maxsize=4096)
def meaning(header: str) -> Meaning:
    """`Bestellnummer`, `order_no` and `N° de commande` all mean {order, id}."""
    if len(header) > _LONGEST_HEADER:
        return Meaning(frozenset(), whole=False)
    text = _LESS.sub(" ", header).replace("#", " id ").replace("№", " id ").replace("%", " percent ")
    # Of a nested field's path, the last two steps tell enough. Brackets often hold a unit.
    steps = [step for step in text.split(".") if _split(lexicon.fold(step)) != frozenset()]
    for form in (text if len(steps) < 3 else " ".join(steps[-2:]), _BRACKETS.sub(" ", text)):
        if concepts := _split(lexicon.fold(form)):
            return Meaning(concepts, whole=True)
    parts = [_split(word) for word in lexicon.words(_CAMEL.sub(" ", " ".join(steps[-2:])))]
    return Meaning(frozenset().union(*filter(None, parts)), whole=False)


def table_of(header: str) -> str | None:
    """The `Sales` of `Sales[Quantity]`."""
    return found[1] if (found := _OF_A_TABLE.fullmatch(header)) else None


def without_table(header: str) -> str:
    return found[2] if (found := _OF_A_TABLE.fullmatch(header)) and found[1] else header


def fit(header: str, role: str) -> Fit | None:
    concepts, whole = meaning(header)
    for rank, (needed, allowed, sure) in enumerate(_patterns()[role]):
        if needed <= concepts <= allowed and (whole or sure):
            return Fit(DOUBTFUL if not sure else SURE if whole else PARTIAL, rank)
    return None


def tier(header: str, role: str) -> int:
    """A header that does not fit the role at all counts as doubtful."""
    found = fit(header, role)
    return DOUBTFUL if found is None else found.tier


def fitting(headers: list[str], role: str, worst: int = DOUBTFUL) -> list[str]:
    """The headers that may have the role, best first."""
    fits = {header: found for header in headers if (found := fit(header, role)) and found.tier <= worst}
    return sorted(fits, key=fits.__getitem__)


@lru_cache(maxsize=4096)
def roles_of(header: str) -> frozenset[str]:
    """The roles that all words of a header speak for."""
    return frozenset(role for role in _patterns() if meaning(header).whole and fit(header, role))


def _split(text: str) -> frozenset[str] | None:
    """The concepts of the fewest known words that spell `text`; None if no words do."""
    known = lexicon.header_words()
    best: dict[int, list[str]] = {0: []}
    for end in range(1, len(text) + 1):
        ways = [[*best[start], text[start:end]] for start in best if text[start:end] in known]
        if ways:
            best[end] = min(ways, key=len)
    found = best.get(len(text))
    # Enough one- and two-letter words spell almost anything.
    if found is None or (text.isascii() and len(found) > 1 and max(map(len, found)) < 3):
        return None
    return frozenset().union(*(known[word] for word in found))


@cache
def _patterns() -> dict[str, list[tuple[set[str], set[str], bool]]]:
    """Role -> (needed concepts, allowed concepts, whether sure) of each pattern."""
    found: dict[str, list[tuple[set[str], set[str], bool]]] = {}
    for role, patterns in lexicon.load("roles.toml").items():
        found[role], sure = [], True
        for pattern in patterns:
            if pattern == "|":
                sure = False
                continue
            needed = {word for word in pattern.split() if not word.endswith("?")}
            found[role].append((needed, set(pattern.replace("?", "").split()), sure))
    return found
