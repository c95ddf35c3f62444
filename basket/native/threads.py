from basket.jit.threads import (
    parallel_map,
    parallel_map_with,
    per_thread,
    shares_for,
    side_by_side,
    thread_count,
)

__all__ = ["parallel_map", "parallel_map_with", "per_thread", "shares_for", "side_by_side", "thread_count"]
