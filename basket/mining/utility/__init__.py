"""High-utility itemsets: the sets that bring the most money, on the miner's prefix classes."""
