"""Order lines to rules with basket: `python basket_rules.py ORDERS RULES MIN_COUNT`."""

import sys

import basket

source, target, count = sys.argv[1:]
rules = basket.association_rules(
    basket.read(source), min_count=int(count), min_confidence=0.3, max_consequent=1
)
basket.write_table(rules, target)
