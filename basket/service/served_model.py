"""A model as the service uses it."""

from typing import Any

import msgspec

from basket.model import Model
from basket.model.store import Version
from basket.ranking import Recommendations
from basket.ranking.merchandising import Merchandising
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import RankedRun
from basket.ranking.sources import Sources
from basket.service.lockstep import Steps

_FEWEST_CARTS, _MOST_CARTS = 4, 32  # in one pass
_MOST_CODES = 1 << 20  # in one pass, where each cart has a copy of the catalogue
_LONGEST_CART = 50  # a longer one gains nothing from company


class _WaitingCart(msgspec.Struct, gc=False):
    sources: Sources
    k: int
    run: RankedRun | None = None


class ServedModel(Model):
    """Replies are made from a list's `runs`, so its lookups leave the list itself empty."""

    _listed = staticmethod(Ranking.outline)

    def __init__(self, version: Version, merchandising: Merchandising | None = None) -> None:
        super().__init__(version, merchandising)
        self._waiting: list[_WaitingCart] = []

    def cart_among_others(self, items: list[Any], k: int) -> Steps[Recommendations]:
        """`complete_cart(items, k)`. The first cart to take its second step scores all that wait with it."""
        asked = self._asked()
        cart = _WaitingCart(asked.sources(items), k)
        if len(cart.sources) <= _LONGEST_CART:
            self._waiting.append(cart)
        yield
        if self._waiting:
            self._score_waiting()
        if cart.run is None:
            return self.complete_cart(items, k)
        found = Recommendations()
        found.unknown, found.runs = asked.unknown, [cart.run]
        return found

    def _score_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        step = min(_MOST_CARTS, _MOST_CODES // len(self._artifacts.items) + 1)
        for first in range(0, len(waiting), step):
            if len(carts := waiting[first : first + step]) >= _FEWEST_CARTS:
                sources, k = [each.sources for each in carts], [each.k for each in carts]
                for cart, run in zip(carts, self._recommender.complete_carts(sources, k), strict=True):
                    cart.run = run
