"""Which words of a product's name say what it is: "lunch bag" in "Lunch bag red retrospot".

Each phrase that several names share is a candidate. No dictionary is used. A type differs from a design,
a colour or a size in three ways:

- its products cost about the same, and are bought in like numbers;
- it tends to stand at one end of the name, the same end throughout a shop;
- a name has just one. So a phrase that is the type in most of its names is likely to be so in the rest,
  and one that mostly stands beside a better candidate is not.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.words import SHORT_WORD, UNSPACED, WORD, in_singular, split_words

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_MAX_NAME = 120  # characters; the rest of a longer name is advertising
_MAX_WORDS, _MAX_CHARACTERS = 4, 8  # of a phrase, in scripts with spaces and without
# Bins of logarithms, as (width, shift). The narrowest holds one price, as the designs of a product share.
_PRICE_BINS = ((0.03, 0.0), (0.3, 0.0), (0.3, 0.5), (0.8, 0.0), (0.8, 0.5))
_UNIT_BINS = ((0.7, 0.0), (0.7, 0.5))
# Languages with these words name the thing first. They decide only where prices do not.
_LINKS = r"(?i)\s(de|del|di|da|do|du|en|em|con|com|avec|à|para|pour|per|dla|для)\s"
_ROUNDS = 3


def infer_types(names: pl.Series, prices: Floats, units: Floats) -> pl.Series:
    """Each product's type, or null if it shares no telling phrase with another.

    units: how many are bought at a time. Like a price, it is NaN where unknown.
    """
    types = pl.Series("type", dtype=pl.String).extend_constant(None, len(names))
    phrases = _Phrases.of(names)
    if not len(phrases.item):
        return types
    own_price = phrases.agreement(prices, _PRICE_BINS)
    by_price, by_units = phrases.mean(own_price), phrases.mean(phrases.agreement(units, _UNIT_BINS))
    n_products = phrases.n_products
    scores = by_price + 0.5 * own_price + 0.7 * by_units + 0.4 * np.log(n_products) - 4 / n_products
    at_head, at_tail = _at_ends(phrases, by_price, names)
    scores += 2 * at_head
    # A word such as "large" or "set" wins only where nothing better is shared, and makes no type of those.
    # First go the ones that mostly stand at the other end, as sizes do, lest they take a rare type with them.
    for least in (0.8 * ((at_tail > at_head) & (phrases.start == phrases.end)), 0.6):
        is_type = phrases.mean(phrases.within(_winners(phrases, scores))) >= least
        scores = np.where(is_type, scores, -np.inf)
    chosen = _winners(phrases, scores)
    chosen = _gathered(phrases, _lengthened(phrases, chosen, by_price))
    return types.scatter(phrases.item[chosen], phrases.texts(chosen))


@dataclass(frozen=True)
class _Phrases:
    """One entry for each shared phrase of each name, name by name."""

    words: pl.DataFrame
    """Every word of every name: `item`, `text`, and the shares of its uses that are `first` and `last`."""
    item: Ints
    phrase: Ints
    start: Ints
    end: Ints
    """The rows of its first and its last word."""

    @classmethod
    def of(cls, names: pl.Series) -> Self:
        """A phrase holds no number, and neither starts nor ends with a word of a letter or two."""
        words = in_singular(split_words(names.str.head(_MAX_NAME), WORD))
        text, item = pl.col("text"), pl.col("item")
        is_number = text.str.contains(r"\d")
        words = words.with_columns(run=(is_number | item.is_first_distinct()).cum_sum()).filter(~is_number)
        words = words.with_columns(
            short=text.str.contains(f"^{SHORT_WORD}$"), unspaced=text.str.contains(f"[{UNSPACED}]")
        )
        full = pl.when(~pl.col("short")).then(item)
        words = words.with_columns(first=full.is_first_distinct(), last=full.is_last_distinct())
        words = words.with_columns(pl.col("first", "last").sum().over(text) / (pl.len().over(text) + 1))
        owner, word = (
            each.cast(pl.Int64).to_numpy() for each in (words["item"], words["text"].rank("dense"))
        )
        goes_on = np.diff(words["run"].cast(pl.Int64).to_numpy(), append=-1) == 0
        short, unspaced = words["short"].to_numpy(), words["unspaced"].to_numpy()

        # As in Apriori, only a shared phrase is extended by the next word.
        start = np.flatnonzero(~short)
        key, found, known = word[start], [], 0
        for length in range(1, _MAX_CHARACTERS + 1):
            _, once = np.unique(
                owner[start] << 32 | np.unique(key, return_inverse=True)[1], return_index=True
            )
            _, phrase, n_products = np.unique(key[once], return_inverse=True, return_counts=True)
            start, phrase = start[once][n_products[phrase] > 1], phrase[n_products[phrase] > 1]
            end = start + length - 1
            found.append(np.array([owner[start], phrase + known, start, end])[:, ~short[end]])
            grows = goes_on[end] & (unspaced[end] | (length < _MAX_WORDS))
            start, key, known = (
                start[grows],
                phrase[grows] << 32 | word[end[grows] + 1],
                known + len(n_products),
            )
        entries = np.concatenate(found, axis=1)
        return cls(words, *entries[:, np.argsort(entries[0], kind="stable")])

    @property
    def n_products(self) -> Ints:
        """Entry -> the names that hold its phrase."""
        return np.bincount(self.phrase)[self.phrase]

    def total(self, values: NDArray[np.number] | NDArray[np.bool_]) -> Floats:
        """Entry -> the sum over all entries of its phrase."""
        return np.bincount(self.phrase, values).astype(np.float64)[self.phrase]

    def mean(self, values: Floats | NDArray[np.bool_]) -> Floats:
        return self.total(values) / self.n_products

    def agreement(self, values: Floats, bins: tuple[tuple[float, float], ...]) -> Floats:
        """ln of how much better the phrase's other products predict a product's value than the shop's."""
        is_known = values > 0
        logs, known = np.log(np.where(is_known, values, 1)), is_known[self.item]
        ratios, others = np.zeros(len(self.item)), self.total(known) - known
        for width, shift in bins:
            of_product = np.unique(np.floor(logs / width + shift), return_inverse=True)[1]
            usual = (np.bincount(of_product, is_known) + 1e-9) / max(is_known.sum(), 1)
            own = of_product[self.item]
            cell = np.unique(self.phrase << 32 | own, return_inverse=True)[1]
            ratios += ((np.bincount(cell, known)[cell] - known) / usual[own] + 2) / (others + 2)
        return np.log(ratios / len(bins)) * known

    def beside(self, chosen: Ints) -> Ints:
        """Entry -> the chosen entry of its name, or -1."""
        of_item = np.full(self.item.max() + 1, -1)
        of_item[self.item[chosen]] = chosen
        return of_item[self.item]

    def within(self, chosen: Ints) -> NDArray[np.bool_]:
        """Entry -> whether it overlaps the chosen phrase of its name."""
        own = self.beside(chosen)
        return (own >= 0) & (self.start <= self.end[own]) & (self.end >= self.start[own])

    def best(self, scores: Floats) -> Ints:
        """Each name's entry with the highest score above minus infinity; at a tie, the longest."""
        order = np.lexsort((self.start - self.end, -scores.round(9), self.item))
        firsts = order[np.diff(self.item[order], prepend=-1) > 0]
        return firsts[scores[firsts] > -np.inf]

    def texts(self, entries: Ints) -> pl.Series:
        words = self.words.select(
            pl.col("text") + pl.when("unspaced").then(pl.lit("")).otherwise(pl.lit(" "))
        )
        parts = words["text"].to_list()
        spans = zip(self.start[entries].tolist(), self.end[entries].tolist(), strict=True)
        return pl.Series(["".join(parts[start : end + 1]).strip() for start, end in spans], dtype=pl.String)


def _at_ends(phrases: _Phrases, by_price: Floats, names: pl.Series) -> tuple[Floats, Floats]:
    """Entry -> how often its outer word stands at the end of names where this shop says what a thing is,
    and how often that word stands at the other end."""
    first, last = phrases.words["first"].to_numpy(), phrases.words["last"].to_numpy()
    start, end, single = phrases.start, phrases.end, phrases.start == phrases.end
    lead = np.subtract(
        *(np.average(by_price[single], weights=at[end[single]] + 1e-9) for at in (first, last))
    )
    linked = names.str.contains(_LINKS).sum() > 0.1 * names.count()
    return (first[start], last[start]) if lead > (-0.25 if linked else 0.25) else (last[end], first[end])


def _winners(phrases: _Phrases, scores: Floats) -> Ints:
    """Each name's best entry, once phrases have gained or lost by how they fare in their other names."""
    adjusted, n_products = scores, phrases.n_products
    for _ in range(_ROUNDS):
        odds = np.exp(adjusted)
        chance = odds / (np.bincount(phrases.item, odds)[phrases.item] + 1e-12)
        adjusted = scores + 2.5 * np.log((phrases.total(chance) - chance + 0.3) / n_products)
    return phrases.best(adjusted)


def _lengthened(phrases: _Phrases, chosen: Ints, by_price: Floats) -> Ints:
    """Where most of a type's "bottle"s are "hot water bottle"s, those go by the longer phrase.

    So do fewer, if they are several and their prices set them well apart.
    """
    own = phrases.beside(chosen)
    holds = (own >= 0) & (phrases.start <= phrases.start[own]) & (phrases.end >= phrases.end[own])
    pair = np.unique(phrases.phrase[own] << 32 | phrases.phrase, return_inverse=True)[1]
    alike = np.bincount(pair, holds)[pair]
    share = alike / phrases.total(own == np.arange(len(own)))[own].clip(1)
    gain = by_price - by_price[own]
    is_better = (share == 1) | ((share > 0.6) & (gain > 0.1)) | ((alike >= 5) & (gain > 1.2))
    if not by_price.any():  # without prices, a word that is seldom seen elsewhere is part of the type
        uses = phrases.words.select(pl.len().over("text")).to_series().to_numpy()
        is_better |= (alike >= 5) & (alike > 0.5 * np.minimum(uses[phrases.start], uses[phrases.end]))
    return phrases.best(np.where(holds & is_better & (alike > 1), phrases.end - phrases.start, -np.inf))


def _gathered(phrases: _Phrases, chosen: Ints) -> Ints:
    """A sizeable type of several words, such as "light holder", takes in the "light"s, "holder"s and
    "zinc light holder"s that bear it, and the names that have no type or a far smaller one."""
    own = phrases.beside(chosen)
    is_chosen = own == np.arange(len(own))
    is_part = (own >= 0) & (phrases.start >= phrases.start[own]) & (phrases.end <= phrases.end[own])
    members = phrases.total(is_part) * (phrases.total(is_chosen) > 1)
    is_open = phrases.within(chosen) | (own < 0) | (members > 2 * members[own])
    is_sizeable = (phrases.end > phrases.start) & (members >= 4) & is_open
    return phrases.best(np.where(is_sizeable, members, np.where(is_chosen, 0, -np.inf)))
