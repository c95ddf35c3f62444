"""Why a reading does not explain the data."""

from typing import NamedTuple


class Fault(NamedTuple):
    cause: str
    """Names columns and never their values, as it may become a note that is stored with a model."""
    suspects: tuple[str, ...]
    """The roles of which one has the wrong column, the likeliest first; or `shape`."""
    fix: str = ""
    """What to do, where naming the first suspect's column is not all."""
    better: str | None = None
    """An unused column that suits the first suspect."""

    @property
    def advice(self) -> str:
        return self.fix or f"name the right column with --{self.suspects[0]}"
