"""Sequential patterns (Agrawal and Srikant, 1995), on the miner's workers, trail and writer.

A *history* is one customer's *events*, each a set of items, in the order of time. A *pattern* is a list of
*steps*, each a set of items. A history holds it if successive events hold those steps in turn.
"""
