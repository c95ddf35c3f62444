"""Settings of the study of recommenders on ratings."""

from dataclasses import dataclass
from typing import Literal

from basket.errors import SettingError
from basket.settings.base import Settings


@dataclass(frozen=True, kw_only=True)
class StudySettings(Settings):
    """The defaults are the set-up of A. Roes, "Recommendersysteme mit Elasticsearch" (2015)."""

    protocols: tuple[Literal["80-20", "all-but-20"], ...] = ("80-20", "all-but-20")
    """Hold out a fifth of each customer's ratings, or twenty of their liked items."""
    k: int = 20
    """Length of the lists that are judged."""
    depth: int = 20
    """Terms kept for each item."""
    min_count: int = 10
    """Customers who must have liked both items of a pair."""
    min_counts: tuple[int, ...] = (3, 5, 20)
    """Other minimum counts to try with jlh."""
    scores: tuple[str, ...] = ("mutual_information", "chi_square", "gnd", "percentage", "llr", "commonality")
    """Scores to try beside jlh and terms."""
    neighbours: tuple[int, ...] = (5, 10, 20)
    """Neighbourhood sizes to try with the user-user baseline."""
    methods: tuple[str, ...] = ("user_cosine", "item_cosine")
    """Further methods to compare, with their usual settings."""
    background_total: int | None = None
    """Score as if there were this many customers."""
    max_cases: int = 10_000
    """Judge a random sample of this many customers, or predicted ratings, if there are more."""
    seed: int = 0
    """Seed for the held-out ratings and the samples."""

    def __post_init__(self) -> None:
        self.check_at_least(1, "k", "depth", "min_count", "background_total", "max_cases")
        self.check_at_least(0, "seed")
        if not self.protocols:
            raise SettingError("protocols is empty; give 80-20, all-but-20 or both.")
        for name in ("min_counts", "neighbours"):
            if min(getattr(self, name), default=1) < 1:
                raise SettingError(f"{name} is {list(getattr(self, name))}; give numbers of 1 or more.")
