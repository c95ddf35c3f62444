"""The same with pyfim. The standard library reads and writes, as importing pandas would take longer."""

import csv
import gc
import sys
from collections import defaultdict
from pathlib import Path

import fim

gc.disable()
source, target, count = sys.argv[1:]
orders = defaultdict(list)
with Path(source).open(newline="") as file:
    lines = csv.reader(file)
    header = next(lines)
    order, item = header.index("order_id"), header.index("sku")
    for line in lines:
        orders[line[order]].append(line[item])
rules = fim.arules(orders.values(), supp=-int(count), conf=30, zmin=2, mode="o", report="ascl")
with Path(target).open("w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["consequent", "antecedent", "count", "support", "confidence", "lift"])
    writer.writerows(rules)
