"""What promotions do. `side_file` or `price_cuts` finds them, `exposure` lays them over the orders,
`regression` measures one product against them, and `effects` makes the table."""
