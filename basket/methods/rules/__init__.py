"""Association rules and frequent itemsets, as a build keeps them."""
