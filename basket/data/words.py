"""The words of products' text, in any script."""

import polars as pl

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""These scripts put no spaces between words."""
SPACED_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED}]]+"
WORD = f"[{UNSPACED}]|{SPACED_WORD}"
"""In those, each character counts as one."""
SHORT_WORD = r"[\p{Latin}\p{Cyrillic}\p{Greek}]{1,2}"


def split_words(texts: pl.Series, word: str) -> pl.DataFrame:
    """One row for each match of the pattern `word`, in lower case: `item` (the text's row) and `text`."""
    words = texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(word)
    return words.to_frame("text").with_row_index("item").explode("text").drop_nulls()


def in_singular(words: pl.DataFrame) -> pl.DataFrame:
    """A word loses its final s if the catalogue also has it without, so that cards are like a card."""
    text, known = pl.col("text"), words["text"].unique()
    stem = text.str.strip_suffix("s")
    is_plural = stem.is_in(known.filter(known.str.len_chars() > 2).implode())
    return words.with_columns(pl.when(is_plural).then(stem).otherwise(text))
