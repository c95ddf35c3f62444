"""What goes with a product: other types, by what is bought beyond chance."""
