"""From baskets to a tuned model."""

import lazy_loader

# Loaded on first use: the rule table's modules live here too, and need none of the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
