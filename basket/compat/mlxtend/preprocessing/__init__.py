"""Of mlxtend's preprocessing, the part that its miners need."""

from basket.compat.mlxtend.preprocessing.transactionencoder import TransactionEncoder

__all__ = ["TransactionEncoder"]
