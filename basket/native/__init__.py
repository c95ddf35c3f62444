"""The former name of `basket.jit`, for the imports that have yet to move."""
