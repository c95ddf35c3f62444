"""What is compared with what."""

from typing import NamedTuple, Protocol

from benchmarks.sweep.inputs import Inputs


class Run(NamedTuple):
    seconds: float
    megabytes: float
    rows: int = 0
    """Of the result."""


class Timed(Protocol):
    """A call, a command or some requests."""

    interface: str

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        """At the small size, and at the large one."""


class Fastest:
    """At each size, the faster of several."""

    def __init__(self, *rivals: Timed) -> None:
        self.rivals, self.interface = rivals, rivals[0].interface

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        return [min(runs) for runs in zip(*(rival.measure(shop) for rival in self.rivals), strict=True)]


class Beside(NamedTuple):
    """A peer gives a user the same kind of answer. A floor does only a part of the work."""

    name: str
    timed: Timed
    is_peer: bool


def peer(name: str, timed: Timed) -> Beside:
    return Beside(name, timed, is_peer=True)


def floor(name: str, timed: Timed) -> Beside:
    return Beside(name, timed, is_peer=False)


class Case(NamedTuple):
    feature: str
    ours: Timed
    beside: Beside
    shop: str = "market"
    one_hot: bool = False
    """Its input or result has a cell for each order and product, so its work grows a hundredfold."""

    @property
    def name(self) -> str:
        return f"{self.ours.interface}/{self.feature}"
