"""What can replace a product: others of its type, and what was viewed with it."""
