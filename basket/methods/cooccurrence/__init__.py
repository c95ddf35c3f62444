"""Neighbour tables of the four-count scores, such as commonality."""
