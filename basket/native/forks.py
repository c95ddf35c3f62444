from basket.jit.forks import needs_polars

__all__ = ["needs_polars"]
