"""From stored tables to ranked lists, with no kernel: a lookup never compiles.

A lookup runs one way. `recommender` says what it starts from and leaves out, and `methods` finds the method
among the parts of `knowledge`. Most methods add up rows in a `tally`. A `ranking` then keeps the best of what
the `shelf` allows, and fills up. For a table of all items or customers, `bulk` takes the same steps on
`rankings`, many lists at once.
"""

from basket.recommenders.recommendation import Recommendation, Recommendations

__all__ = ["Recommendation", "Recommendations"]
