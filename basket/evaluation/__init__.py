"""Held-out orders, and how well a model's own lookups predict them."""
