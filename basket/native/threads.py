from basket.jit.threads import parallel_map, side_by_side, thread_count

__all__ = ["parallel_map", "side_by_side", "thread_count"]
