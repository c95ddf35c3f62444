"""What a lookup asks of a method."""

from collections.abc import Callable, Sequence

import msgspec

from basket.ranking.histories import History
from basket.ranking.ranking import Ranking
from basket.ranking.sources import Sources


class Query(msgspec.Struct, gc=False):
    """A method reads the parts that it has a use for."""

    sources: Sources
    history: History | None = None
    """The past of a cart's customer, which the cart may repeat."""
    cart_size: int = 1
    customer: int | None = None
    """The row of the customer whose past is among the sources."""
    disliked: Sources = {}
    segments: Sequence[int] = ()
    """Rows of the table of segments."""
    community: Sequence[int] = ()
    """Rows of other customers."""


ScoreFunction = Callable[[Ranking, Query], None]
"""Adds what it finds to the list, as one run."""
