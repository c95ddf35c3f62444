"""`state/experiments.json`: a model folder's experiments, its event store, and the secret that hashes ids."""

import secrets
import time
from hashlib import blake2b
from typing import Literal

import msgspec
from msgspec.structs import replace

from basket.model.state import StateFile
from basket.model.store import Folder

DAY = 86_400_000_000
NO_EXPERIMENT = 0

Arm = Literal["shown", "holdout", "control"]
Assignment = tuple[int, int, bool]
"""The running experiment's id, the visitor's hash, and whether they are in the control arm."""


def now() -> int:
    """Times are microseconds since 1970, in UTC."""
    return time.time_ns() // 1000


class Experiment(msgspec.Struct, frozen=True, kw_only=True):
    started: int
    """It is also the experiment's id in the event store."""
    holdout: float
    """The control arm's share of visitors."""
    using: str | None = None
    """The method on trial. Without one, the control arm sees nothing."""
    against: str | None = None
    """The control arm's method; by default whichever the request names."""
    stopped: int | None = None
    predicted_days: float | None = None
    simulated: bool = False

    def arm(self, is_control: bool) -> Arm:
        return "shown" if not is_control else "control" if self.using else "holdout"


class ExperimentState(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    secret: str = ""
    url: str | None = None
    """Of a PostgreSQL database, with no password. By default the store is `state/events.sqlite`."""
    retention_days: int = 90
    max_mb: int = 2000
    experiments: tuple[Experiment, ...] = ()

    @property
    def running(self) -> Experiment | None:
        return self.experiments[-1] if self.experiments and self.experiments[-1].stopped is None else None

    def with_secret(self) -> "ExperimentState":
        return self if self.secret else replace(self, secret=secrets.token_hex(16))

    def hash(self, kind: bytes, text: str) -> int:
        """A signed 64-bit keyed hash, which is all that the store holds of an id."""
        digest = blake2b(text.encode(errors="replace"), digest_size=8, key=self.secret.encode(), person=kind)
        return int.from_bytes(digest.digest(), "big", signed=True)

    def assign(self, visitor: str) -> Assignment:
        """Each experiment draws its arms anew, and every worker and host draws the same."""
        key = self.hash(b"visitor", visitor)
        if (running := self.running) is None:
            return NO_EXPERIMENT, key, False
        draw = self.hash(b"arm", f"{running.started} {key}") / 2**64 + 0.5
        return running.started, key, draw < running.holdout

    def has_expired(self, experiment: Experiment) -> bool:
        return experiment.stopped is not None and experiment.stopped < now() - self.retention_days * DAY


def experiments_file(folder: Folder) -> StateFile[ExperimentState]:
    return StateFile(folder, "experiments", ExperimentState)
