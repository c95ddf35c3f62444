"""Settings of the methods that a build fits on request, and of hybrids."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from basket.errors import SettingError, unknown
from basket.settings.base import Settings
from basket.settings.lookup import comma_separated

DEFAULT_METHOD = "blend"
"""Of carts and customers."""
DEFAULT_SCORE = "commonality"
"""Of `also_bought`. Every model has its neighbour table."""

_HYBRIDS = ("weighted", "switching", "mixed", "cascade")
_MAX_PARTS = 8
_CALL = re.compile(r"\s*(\w+)\s*\(([^()]*)\)\s*")
_PART = re.compile(r"\s*(\w[\w.-]*)\s*(?:[:=]\s*(\d{1,6}(?:\.\d*)?|\.\d+)\s*)?")


class Hybrid(NamedTuple):
    kind: str
    parts: dict[str, float]
    """Method -> its weight, the results it must have, or its places in each round."""


@lru_cache(maxsize=256)
def parse_hybrid(text: str) -> Hybrid:
    """From text such as `weighted(blend:2, content)`."""
    call = _CALL.fullmatch(text)
    found = [_PART.fullmatch(part) for part in call[2].split(",")] if call else []
    if call is None or not all(found):
        raise SettingError(
            f"The hybrid {text[:100]!r} is not understood; write it like 'weighted(blend:2, content)'."
        )
    kind, parts = call[1], {part[1]: float(part[2] or 1) for part in found if part}
    if kind not in _HYBRIDS:
        raise unknown("hybrid", kind, _HYBRIDS)
    if not len(found) == len(parts) <= _MAX_PARTS:
        raise SettingError(f"A hybrid takes up to {_MAX_PARTS} methods, each once; shorten {text[:100]!r}.")
    if kind == "cascade" and set(parts.values()) != {1}:
        raise SettingError("A cascade goes by the order of its methods; leave out the numbers.")
    if not all(number > 0 and (kind == "weighted" or number.is_integer()) for number in parts.values()):
        raise SettingError(
            f"In {text[:100]!r}, give {'' if kind == 'weighted' else 'whole '}numbers above 0."
        )
    return Hybrid(kind, parts)


@dataclass(frozen=True, kw_only=True)
class MethodSettings(Settings):
    methods: tuple[str, ...] = ()
    """Further methods to fit, for `using`, such as als, item_cosine or user_llr."""
    hybrids: dict[str, str] = field(default_factory=dict)
    """Hybrids to store under a name, as in --hybrids.home "mixed(blend:3, content)"."""
    neighbours: int = 40
    """The most similar customers, or items, behind a user-user list or a predicted rating."""
    shrinkage: float = 25.0
    """Pearson's correlation over n ratings is multiplied by n / (n + shrinkage)."""
    estimate: Literal["baseline", "weighted", "mean"] = "baseline"
    """A predicted rating: the baseline plus the neighbours' deviations, or their weighted or plain mean."""
    rank_by: Literal["votes", "rating"] = "votes"
    """A user-user list: by the summed similarity of the neighbours who liked an item, or by its estimate."""
    factors: int = 64
    """Latent factors of als."""
    factor_ridge: float | None = None
    """Regularisation of als; by default half the number of items that a customer has on average."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "methods", comma_separated(self.methods))
        self.check_at_least(1, "neighbours", "factors")
        self.check_at_least(0, "shrinkage")
        if self.factors > 1024:
            raise SettingError(f"factors is {self.factors}; give 1024 or fewer.")
        if self.factor_ridge is not None and not self.factor_ridge > 0:
            raise SettingError(f"factor_ridge is {self.factor_ridge}; give a number above 0.")
        for name, text in self.hybrids.items():
            if not name.isidentifier():
                raise SettingError(f"{name!r} cannot name a hybrid; use letters, digits and _.")
            parse_hybrid(text)

    @property
    def wanted(self) -> set[str]:
        """The methods that are asked for, by name or as part of a hybrid."""
        return {*self.methods, *(part for text in self.hybrids.values() for part in parse_hybrid(text).parts)}
