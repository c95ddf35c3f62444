"""What every kernel stands on: compilation, threads and machine operations.

Only `compiler` imports numba, and only a process that finds no cached machine code imports `compiler`.
"""
