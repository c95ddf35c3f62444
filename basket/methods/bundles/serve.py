"""Frequently bought together: sets of items that are offered whole or not at all."""

from basket.methods.artifacts import Artifacts
from basket.methods.base import Method, fit_in
from basket.ranking.candidates import CandidateFilter
from basket.ranking.ranking import Ranking
from basket.ranking.recommendation import Reason
from basket.ranking.tables import StoredRows


class Bundles(Method):
    """An item's bundles are stored largest first, and within a size best first."""

    name = "bundles"
    using = ()
    mines = True
    tables = ("bundles", "bundles.companions")
    fit = fit_in("basket.methods.bundles.fit:fit")

    def __init__(self, artifacts: Artifacts) -> None:
        tables = artifacts.tables
        self.by_item, self._companions = (
            StoredRows(tables, "bundles"),
            StoredRows(tables, "bundles.companions"),
        )
        self._counts = self.by_item.entries["count"].to_numpy().data
        self._totals = self.by_item.entries["total"].to_numpy().data
        self._codes = self._companions.entries["item"].to_numpy().data

    def add_first_fitting(self, ranking: Ranking, candidates: CandidateFilter, code: int) -> None:
        """Add the first bundle that fits the room left, and has nothing that is shut or blocked."""
        pinned = [pin for run in ranking.runs for pin in run.codes]
        span = self.by_item.span(code)
        for bundle in range(span.start, span.stop):
            codes = [each for each in self._codes[self._companions.span(bundle)] if each not in pinned]
            if 0 < len(codes) <= ranking.room and all(ranking.open[each] for each in codes):
                shown = {*pinned, *codes}
                if not any(shown.intersection(candidates.rivals.get(each, ())) for each in codes):
                    self._add(ranking, candidates, code, bundle, codes)
                    return

    def _add(
        self, ranking: Ranking, candidates: CandidateFilter, code: int, bundle: int, codes: list[int]
    ) -> None:
        count, total, span = self._counts[bundle], self._totals[bundle], self._companions.span(bundle)
        lead = "in" if span.stop - span.start == 1 else "together in"
        reason = Reason(
            lead, count, total, f"orders with {candidates.items.labels[code]}", candidates.items.ids[code]
        )
        ranking.add(codes, [count / total] * len(codes), "bundle", lambda codes: [reason] * len(codes))
