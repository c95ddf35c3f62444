"""Content-based recommendations, from TF-IDF vectors of the catalogue's text."""
