from basket.jit.collector import collector_paused

__all__ = ["collector_paused"]
