"""Numbers as people say them, and sentences that keep the shop's text apart from ours."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from string import Formatter
from typing import Self

_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}


@dataclass(frozen=True)
class Name:
    """Text from the shop's data. A product's name comes with its code, so that a page can link to it."""

    text: str
    code: int | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Sentence:
    parts: tuple[str | Name, ...] = ()

    @classmethod
    def of(cls, pattern: str, **values: "str | int | Name | Sentence") -> Self:
        """Fill the pattern's fields. Whole numbers get their commas."""
        parts: list[str | Name] = []
        for text, field, _, _ in Formatter().parse(pattern):
            value = values[field] if field else ""
            parts.append(text)
            parts.extend(value if isinstance(value, Sentence) else [_part(value)])
        return cls(tuple(filter(None, parts)))

    def __add__(self, other: "Sentence") -> "Sentence":
        return Sentence(self.parts + other.parts)

    def __iter__(self) -> Iterator[str | Name]:
        return iter(self.parts)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


def listed(names: Iterable[Name]) -> Sentence:
    """A, B and C."""
    parts: list[str | Name] = [part for name in names for part in (", ", name)][1:]
    if len(parts) > 1:
        parts[-2] = " and "
    return Sentence(tuple(parts))


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def percent(share: float) -> str:
    """Two figures, and never 100% for less than all."""
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.{0 if share >= 0.0995 or not share else 1 if share >= 0.00995 else 2}%}"


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 9.95 else 1}f}"


def rounded(amount: float) -> float:
    """To two figures, for an estimate."""
    return float(f"{amount:.2g}")


def money(amount: float, currency: str | None, decimals: int = 0) -> str:
    before, after = currency_marks(currency)
    sign = "\N{MINUS SIGN}" if round(amount, decimals) < 0 else ""
    return f"{sign}{before}{abs(amount):,.{decimals}f}{after}"


def currency_marks(currency: str | None) -> tuple[str, str]:
    """What stands before an amount, and after it."""
    if currency in _SYMBOLS:
        return _SYMBOLS[currency], ""
    return "", f"\N{NO-BREAK SPACE}{currency}" if currency and currency.isalpha() else ""


def period(first: date, last: date) -> str:
    start, end = (f"{day.day} {day:%b %Y}" for day in (first, last))
    return start if start == end else f"{start} to {end}"


def _part(value: str | int | Name) -> str | Name:
    return f"{value:,}" if isinstance(value, int) else value
