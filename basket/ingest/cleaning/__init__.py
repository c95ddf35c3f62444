"""What the lines mean: which belong together, which are no sale, and what each one earned."""
