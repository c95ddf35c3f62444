"""What to mine."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from numbers import Rational, Real
from typing import Any, Literal, Self

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.ids import id_text
from basket.settings.lookup import several

MAX_ROWS = 20_000_000
Kind = Literal["all", "closed", "maximal", "generators"]
SIDES = ("antecedent", "consequent")
_LISTS = ("containing", "without", *SIDES, "measures")
_FRACTIONS = ("min_support", "min_confidence", "min_lift", "fdr")


@dataclass(frozen=True, kw_only=True)
class Support(Settings):
    """How often an itemset must occur. With neither threshold, one is chosen from the data."""

    min_support: float | None = None
    """Lowest share of baskets, such as 0.01 for 1%."""
    min_count: int | None = None
    """Lowest number of baskets."""

    def __post_init__(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise SettingError("min_support and min_count are both given; give one of them.")
        if self.min_support is not None and not 0 < self.min_support <= 1:
            raise SettingError(
                f"min_support is {self.min_support:g}; give a share above 0 and at most 1 "
                "(0.01 for 1%), or a number of baskets as min_count."
            )
        self.check_at_least(1, "min_count")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From Python, a list of items may be one item, and a share any kind of number."""
        plain = dict(options)
        for name, value in options.items():
            if name in _LISTS:
                plain[name] = list(map(id_text, several(value)))
                if not plain[name] and name in SIDES and not isinstance(value, tuple | None):
                    raise SettingError(f"{name} lists no item; name some, or leave it out to allow all.")
            elif name in _FRACTIONS and isinstance(value, Real | Decimal) and not isinstance(value, bool):
                plain[name] = float(value) if isinstance(value, Rational) else float(str(value))
        return super().of(plain)

    def given_count(self, total: int) -> int | None:
        """The threshold as a number of baskets: the fewest whose share reaches `min_support`.

        A division is rounded correctly, so 7 / 100 is the very float that 0.07 is, while 0.07 * 100 is not 7.
        """
        if self.min_support is None:
            return self.min_count
        count = max(ceil(self.min_support * total) - 1, 1)
        while count < total and count / total < self.min_support:
            count += 1
        return count


@dataclass(frozen=True, kw_only=True)
class MiningSettings(Support):
    """What itemsets and rules have in common. A rule's items are those of both its sides."""

    top_k: int | None = None
    """Find just this many, the most frequent, with no threshold to choose."""
    min_len: int = 1
    """Fewest items."""
    max_len: int | None = None
    """Most items."""
    containing: tuple[str, ...] = ()
    """Items that must all be there, by id or name."""
    without: tuple[str, ...] = ()
    """Items that must not be there."""
    measures: tuple[str, ...] = ()
    """Further columns: customers, revenue, margin; for rules also conviction, at_stake and more; or all."""
    max_rows: int = MAX_ROWS
    """Refuse a result of more rows than this."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "top_k", "min_len", "max_len", "max_rows")
        if self.max_len is not None and self.min_len > self.max_len:
            raise SettingError(f"min_len {self.min_len} is above max_len {self.max_len}; change one of them.")
        if self.top_k is not None and self.top_k > self.max_rows:
            raise SettingError(
                f"top_k is above the limit of {self.max_rows:,} rows; lower it or raise max_rows."
            )


@dataclass(frozen=True, kw_only=True)
class ItemsetSettings(MiningSettings):
    kind: Kind = "all"
    """closed: no superset has the same count; maximal: no superset is frequent; generators: no subset has
    the same count."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind == "maximal" and self.top_k and self.min_support is None and self.min_count is None:
            raise SettingError("What is maximal depends on the threshold; give min_count or min_support too.")


@dataclass(frozen=True, kw_only=True)
class RuleSettings(MiningSettings):
    min_confidence: float = 0.0
    """Lowest share of the baskets with the left side that also hold the right."""
    min_lift: float | None = None
    """Lowest lift: how many times as often as by chance the two sides must occur together."""
    max_consequent: int | None = None
    """Most items on the right."""
    antecedent: tuple[str, ...] = ()
    """Allow only these items on the left."""
    consequent: tuple[str, ...] = ()
    """Allow only these items on the right: what leads to them?"""
    across: str | None = None
    """Keep only rules whose sides share no type, category, brand or other level of the catalogue."""
    fdr: float | None = None
    """Keep only significant rules, at this false-discovery rate, such as 0.01."""
    drop_redundant: bool = False
    """Drop a rule that is no better than one with fewer items on the left."""
    fold_mirrored: bool = False
    """Of A -> B and B -> A keep the more confident, with the other's as reverse_confidence."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "max_consequent")
        self.check_at_least(0, "min_lift")
        self.check_share("min_confidence", "fdr")


@dataclass(frozen=True, kw_only=True)
class ProfileSettings(Settings):
    kind: Kind = "all"
    """Which itemsets to count."""
    max_len: int | None = None
    """Most items in an itemset or rule."""
    min_confidence: float = 0.5
    """Lowest confidence of the rules counted."""
    max_consequent: int | None = None
    """Most items on the right of a rule."""
    max_rows: int = 1_000_000
    """Count no further than this."""

    def __post_init__(self) -> None:
        RuleSettings(**{name: value for name, value in self.options().items() if name != "kind"})
