"""Best sellers, trends, and the products that have stopped selling."""
