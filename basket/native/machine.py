from basket.jit.machine import lowest_bit, popcount, prefetch

__all__ = ["lowest_bit", "popcount", "prefetch"]
