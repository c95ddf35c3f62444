"""Name a group of products by the categories, or else the words, that set it apart from the others."""

import re
from collections import Counter
from itertools import pairwise

from basket.reporting.shop import Shop

_WORD = re.compile(r"[^\W\d_]{3,}")
_FILLERS = {
    *("and", "the", "for", "with", "set", "pack", "small", "large", "design", "assorted", "other", "misc"),
    *("red", "white", "blue", "pink", "green", "black", "grey", "ivory"),
}
_MOSTLY = 0.6
"""A term that covers this share of a group's weight names it alone."""

Terms = dict[int, list[str]]
"""Item code -> its terms."""


def mission_names(shop: Shop, groups: list[list[int]], weights: dict[int, int]) -> list[str]:
    """One name a group, all different. A group's anchor is its first member."""
    products = shop.products[[code for group in groups for code in group]]
    categories = {code: [name] if name else [] for code, name in products["code", "category"].rows()}
    words = {
        code: _phrases(name or kind or "") for code, name, kind in products["code", "name", "kind"].rows()
    }
    by_category, by_word = _Namer(categories, weights, least=0.05), _Namer(words, weights, least=0.15)

    names = [by_category.name(group) or by_word.name(group) for group in groups]
    distinct: list[str] = []
    for name, group in zip(names, groups, strict=True):
        namesakes = [other for other, its_name in zip(groups, names, strict=True) if its_name == name]
        if name and len(namesakes) > 1:
            among = _Namer({code: words[code] for other in namesakes for code in other}, weights, least=0.15)
            name = f"{name}: {among.name(group, without=name)}".removesuffix(": ")
        distinct.append(name if name and name not in distinct else f"Around {shop.name(group[0])}")
    return distinct


class _Namer:
    def __init__(self, terms: Terms, weights: dict[int, int], least: float) -> None:
        """A term must cover the share `least` of a group's weight."""
        self._terms, self._weights, self._least = terms, weights, least
        self._everywhere = self._cover(list(terms))

    def name(self, group: list[int], without: str = "") -> str:
        """The best term and, if it leaves much of the group out, the best term of the rest."""
        total, said = sum(self._weights[code] for code in group), set(_WORD.findall(without.casefold()))
        chosen: list[str] = []
        for _ in range(2):
            cover = self._cover(group)
            fit = [
                term
                for term, weight in cover.items()
                if weight >= self._least * total
                and said.isdisjoint(term.casefold().split())
                and not (chosen and 3 * weight < self._everywhere[term])  # another group's own
            ]
            if not fit:
                break
            best = max(fit, key=lambda term: self._merit(term, cover[term]))
            chosen.append(best.capitalize() if best.isupper() or best.islower() else best)
            if cover[best] >= _MOSTLY * total:
                break
            group = [code for code in group if best not in self._terms[code]]
        return ", ".join(chosen)

    def _merit(self, term: str, weight: int) -> float:
        """A term should be common here and rare elsewhere. Of two that do alike, a phrase says more."""
        return weight * (weight / self._everywhere[term]) ** 0.5 * (1.4 if " " in term else 1)

    def _cover(self, codes: list[int]) -> Counter[str]:
        cover: Counter[str] = Counter()
        for code in codes:
            cover.update(dict.fromkeys(self._terms[code], self._weights[code]))
        return cover


def _phrases(name: str) -> list[str]:
    """The name's words, and each two that stand side by side."""
    words = re.sub(r"[,.;:()]", " ", name.lower()).split()
    kept = [word if _WORD.search(word) and word not in _FILLERS else None for word in words]
    return [*filter(None, kept), *(f"{a} {b}" for a, b in pairwise(kept) if a and b)]
