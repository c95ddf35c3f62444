"""EASE: the solver, and its use on customers' histories and on ratings."""
