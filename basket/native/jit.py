from basket.jit.decorators import inline, kernel, step

__all__ = ["inline", "kernel", "step"]
