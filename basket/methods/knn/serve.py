"""User-user lists and predicted ratings. They are worked out from the stored ratings, at the lookup."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from basket.data.csr import spans
from basket.errors import SettingError
from basket.methods import needs
from basket.methods.als import Als
from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.methods.knn.rating_matrix import Baseline, Floats, Numbers, RatingMatrix, similarities
from basket.methods.needs import Need
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.tables import StoredRows

_SIMILARITIES = ("cosine", "pearson", "llr")


class ItemKnn(Method):
    """It fills neighbour tables, which `Cooccurrence` serves like any other."""

    name = "item_knn"
    using = tuple(f"item_{measure}" for measure in _SIMILARITIES)
    needs = (needs.ONE_MACHINE,)
    on_request = True
    fit = fit_in("basket.methods.knn.fit:fit_item_knn")

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        return {}

    @classmethod
    def needs_of(cls, using: str) -> tuple[Need, ...]:
        return _needs_of(cls, using)


class UserKnn(Method):
    """Without ratings, it has to be asked for, and each purchase is a rating of 1, and liked."""

    name = "user_knn"
    using = tuple(f"user_{measure}" for measure in _SIMILARITIES)
    needs = (needs.ONE_MACHINE, needs.CUSTOMERS)
    tables = customer_tables = ("ratings",)
    starts_from_customer = True
    fit = fit_in("basket.methods.knn.fit:fit_user_knn")

    def __init__(self, artifacts: Artifacts) -> None:
        rated, self._n_items = artifacts.has_ratings, len(artifacts.items)
        self._stored = StoredRows(artifacts.tables, "ratings") if rated else artifacts.histories.purchases
        self._settings, self._min_customers = artifacts.settings, artifacts.min_customers

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        return {
            name: artifacts.bind(cls, partial(cls.score, measure=measure))
            for name, measure in zip(cls.using, _SIMILARITIES, strict=True)
            if artifacts.has_ratings or name in artifacts.settings.wanted
        }

    @classmethod
    def needs_of(cls, using: str) -> tuple[Need, ...]:
        return _needs_of(cls, using)

    def score(self, ranking: Ranking, query: Query, measure: str = "cosine") -> None:
        """What enough of the most similar customers liked, or rated."""
        if self._stored.entries.is_empty():
            return
        side, by_votes = self._by_customer, self._settings.rank_by == "votes"
        similar = self._similar(measure, *self._profile(query), side, self._by_item, query.customer)
        nearest = _nearest(similar, similar > 0, self._settings.neighbours)
        entries = spans(side.offsets[nearest], side.offsets[nearest + 1])
        entries = entries[self._liked[entries]] if by_votes else entries
        codes, place, counts = np.unique(side.codes[entries], return_inverse=True, return_counts=True)
        weights = similar[side.rows[entries]]
        if by_votes:
            scores = np.bincount(place, weights) / (similar[nearest].sum() or 1)
        else:
            customer = -1 if query.customer is None else query.customer
            known = self._baseline.of(side.rows[entries], side.codes[entries])
            scores = self._estimates(
                place, weights, side.ratings[entries], known, self._baseline.of(customer, codes)
            )
            scores += max(1 - self._range[0], 0)  # only scores above 0 are offered

        def explain(chosen: list[int]) -> list[Reason]:
            verb = "rated" if not by_votes else "liked" if "liked" in self._stored.entries else "bought"
            found = counts[codes.searchsorted(chosen)].tolist()
            return [Reason(f"{verb} by", count, len(nearest), "most similar customers") for count in found]

        ranking.add_best(codes, scores.round(12) * (counts >= self._min_customers), "taste", explain)

    def predict(self, using: str, customers: Numbers, codes: Numbers, als: Als | None) -> Floats:
        """Each customer's rating of the item beside them; -1 stands for an unknown one."""
        if self._stored.entries.is_empty():
            raise SettingError(
                "This model keeps no customer's ratings; build it with histories plain or hashed."
            )
        estimates = self._baseline.of(customers, codes)
        known = np.flatnonzero((customers >= 0) & (codes >= 0))
        if using == "als":
            assert als is not None
            for customer, places in _grouped(customers, known):
                rated, ratings = self._by_customer.row(customer)
                deviations = ratings - self._baseline.of(customer, rated)
                estimates[places] += als.deviations(rated, deviations, codes[places])
        elif using != "baseline":
            self._refine(estimates, using, customers, codes, known)
        return estimates.clip(*self._range)

    def _refine(
        self, estimates: Floats, using: str, customers: Numbers, codes: Numbers, known: Numbers
    ) -> None:
        """Item-item is user-user with the two sides exchanged."""
        kind, _, measure = using.partition("_")
        turn = 1 if kind == "user" else -1
        peers, across = (self._by_customer, self._by_item)[::turn]
        subjects, targets = (customers, codes)[::turn]
        for subject, places in _grouped(subjects, known):
            similar = self._similar(measure, *peers.row(subject), peers, across, subject)
            usable = similar != 0 if self._settings.estimate == "baseline" else similar > 0
            for place in places:
                others, ratings = across.row(targets[place])
                kept = _nearest(similar[others], usable[others], self._settings.neighbours)
                if len(kept):
                    usual = self._baseline.of(*(others[kept], targets[place])[::turn])
                    together, weights = np.zeros(len(kept), np.intp), similar[others[kept]]
                    (estimates[place],) = self._estimates(
                        together, weights, ratings[kept], usual, estimates[place]
                    )

    def _estimates(
        self, group: Numbers, weights: Floats, ratings: Floats, usual: Floats, own: Floats
    ) -> Floats:
        """One estimate a group of neighbours' ratings. `usual` has their baselines, and `own` the groups'."""
        if self._settings.estimate == "mean":
            return np.bincount(group, ratings) / np.bincount(group)
        if self._settings.estimate == "weighted":
            return np.bincount(group, weights * ratings) / np.bincount(group, weights)
        return own + np.bincount(group, weights * (ratings - usual)) / np.bincount(group, np.abs(weights))

    def _similar(
        self,
        measure: str,
        rated: Numbers,
        ratings: Floats,
        peers: RatingMatrix,
        across: RatingMatrix,
        own: int | None,
    ) -> Floats:
        similar, _ = similarities(
            measure, rated, ratings, peers, across, self._min_customers, self._settings.shrinkage
        )
        if own is not None:
            similar[own] = 0
        return similar

    def _profile(self, query: Query) -> tuple[Numbers, Floats]:
        """The stored ratings of the query's items. A source with none counts as rated at the top."""
        profile = {code: self._range[1] for code, weight in query.sources.items() if weight > 0}
        if query.customer is not None:
            stored = zip(*(column.tolist() for column in self._by_customer.row(query.customer)), strict=True)
            profile |= {code: rating for code, rating in stored if code in profile or code in query.disliked}
        return np.array(list(profile), np.intp), np.array(list(profile.values()), np.float64)

    @cached_property
    def _by_customer(self) -> RatingMatrix:
        entries = self._stored.entries
        ratings = entries["rating"].to_numpy() if "rating" in entries else np.ones(entries.height)
        return RatingMatrix(
            np.append(0, self._stored.ends), entries["item"].to_numpy(), self._n_items, ratings
        )

    @cached_property
    def _by_item(self) -> RatingMatrix:
        return self._by_customer.transposed()

    @cached_property
    def _liked(self) -> NDArray[np.bool_]:
        entries = self._stored.entries
        return entries["liked"].to_numpy() if "liked" in entries else np.ones(entries.height, bool)

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline(self._by_customer, self._n_items)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(self._by_customer.ratings.min()), float(self._by_customer.ratings.max())


def predictors(artifacts: Artifacts) -> tuple[str, ...]:
    """The values of `using` for a predicted rating, the default first."""
    names = (*ItemKnn.using, *UserKnn.using, "baseline", *(Als.using if artifacts.has(Als) else ()))
    return names if artifacts.has_ratings else ()


def _needs_of(method: type[Method], using: str) -> tuple[Need, ...]:
    return (needs.ONE_MACHINE, needs.RATINGS) if using.endswith("pearson") else method.needs


def _nearest(similar: Floats, usable: NDArray[np.bool_], k: int) -> Numbers:
    """The places of the `k` highest usable similarities; of equal ones, the first."""
    places = np.flatnonzero(usable)
    return places[np.argsort(-similar[places], kind="stable")[:k]]


def _grouped(keys: Numbers, places: Numbers) -> Iterator[tuple[int, Numbers]]:
    places = places[np.argsort(keys[places], kind="stable")]
    distinct, firsts = np.unique(keys[places], return_index=True)
    return zip(distinct.tolist(), np.split(places, firsts)[1:], strict=True)
