"""Settings of an evaluation."""

from dataclasses import dataclass

from basket.errors import SettingError
from basket.settings.building import BuildSettings

_ALL_SCORES = "terms jlh mutual_information chi_square gnd percentage llr confidence lift jaccard"


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings(BuildSettings):
    k: int = 10
    """Length of the lists that are judged."""
    test_share: float = 0.2
    """Share of the orders, the latest, to test on."""
    max_cases: int = 10_000
    """Judge a random sample of this many carts, or customers, if there are more."""
    seed: int = 0
    """Seed for the hidden items and the samples."""
    scores: tuple[str, ...] = tuple(_ALL_SCORES.split())
    """Neighbour tables to compare, beside commonality."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "k", "max_cases")
        self.check_at_least(0, "seed")
        if not 0 < self.test_share < 1:
            raise SettingError(f"test_share is {self.test_share}; give a share between 0 and 1, such as 0.2.")
