"""The recommendation methods, each in one file, or in a folder with `fit.py` and `serve.py`.

`base` has the protocol and `registry` the list. A lookup enters at `recommender`, or for a whole table at
`bulk`; `using` finds the method that it names, and `artifacts` loads that method from the stored tables.
"""
