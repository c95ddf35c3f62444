"""Answers that were typed in several ways, such as `Yes`, `yes` and `Y`."""

import numpy as np
import polars as pl

from basket.ingest.records.cells import Words

_YES_OR_NO = {"yes": "yes", "y": "yes", "true": "yes", "no": "no", "n": "no", "false": "no"}


def usual_spellings(words: Words) -> pl.Series:
    """For each label, the commonest one that means the same."""
    labels = words.labels
    meaning = labels.str.normalize("NFC").str.to_lowercase().str.replace_all(r"\s+", " ")
    if meaning.is_in(list(_YES_OR_NO)).all():
        meaning = meaning.replace(_YES_OR_NO)
    if meaning.is_unique().all() or _are_genotypes(labels):
        return labels
    rows = np.bincount(words.codes + 1, minlength=len(labels) + 1)[1:]
    spellings = pl.DataFrame({"label": labels, "meaning": meaning, "rarity": -rows})
    return spellings.select(pl.col("label").sort_by("rarity", "label").first().over("meaning")).to_series()


def _are_genotypes(labels: pl.Series) -> bool:
    """In `AA`, `Aa` and `aa`, letter case is the meaning."""
    letters = labels.str.to_lowercase().str.extract_all(r"\w")
    return bool(((letters.list.len() == 2) & (letters.list.n_unique() == 1)).all())
