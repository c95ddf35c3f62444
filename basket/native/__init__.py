"""What every numba kernel stands on: compilation, threads and machine operations.

Importing numba takes half a second, so a module with kernels is imported where it is first called.
"""
