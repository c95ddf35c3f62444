"""Rules or itemsets as an association model in PMML 4.4, which R's arules reads with `read.PMML`."""

import re
from typing import BinaryIO

import polars as pl

from basket.errors import SettingError
from basket.mining.mirrors import unfold_mirrored
from basket.mining.ranking import SORTED
from basket.settings.mining import SIDES

_RULE_MEASURES = {name: name for name in ("support", "confidence", "lift", "leverage")} | {
    "jaccard": "affinity"
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BATCH = 100_000
_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<PMML version="4.4" xmlns="http://www.dmg.org/PMML-4_4">
 <Header><Application name="basket" version="{version}"/></Header>
 <DataDictionary numberOfFields="2">
  <DataField name="transaction" optype="categorical" dataType="string"/>
  <DataField name="item" optype="categorical" dataType="string"/>
 </DataDictionary>
 <AssociationModel functionName="associationRules" numberOfTransactions="{baskets}" \
minimumSupport="{support}" minimumConfidence="{confidence}" \
numberOfItems="{items}" numberOfItemsets="{itemsets}" numberOfRules="{rules}">
  <MiningSchema>
   <MiningField name="transaction" usageType="group"/>
   <MiningField name="item" usageType="active"/>
  </MiningSchema>
"""
_TAIL = " </AssociationModel>\n</PMML>\n"


def write_pmml(frame: pl.DataFrame, file: BinaryIO) -> None:
    """Write a table of rules or itemsets. A folded rule is written in both directions."""
    from importlib.metadata import version  # these two take 30 ms, which other formats are spared
    from xml.sax.saxutils import quoteattr

    rules, itemsets = _rules_and_itemsets(frame)
    items = itemsets["items"].explode(empty_as_null=False).unique().sort()
    head = _HEAD.format(
        version=version("basket"),
        baskets=round(frame.select((pl.col("count") / pl.col("support")).max().fill_nan(None)).item() or 0),
        support=frame["support"].min() or 0,
        confidence=rules["confidence"].min() or 0,
        items=len(items),
        itemsets=itemsets.height,
        rules=rules.height,
    )
    file.write(head.encode())
    for number, item in enumerate(items, start=1):
        if _NOT_XML.search(item):
            raise SettingError(
                f"XML cannot hold the control character in the id {item!r}; write CSV instead."
            )
        file.write(f'  <Item id="{number}" value={quoteattr(item)}/>\n'.encode())
    numbers = pl.col("items").cast(pl.List(pl.Enum(items))).to_physical()
    references = numbers.list.eval(pl.format('<ItemRef itemRef="{}"/>', pl.element().cast(pl.Int64) + 1))
    itemsets = itemsets.with_columns(numberOfItems=pl.col("items").list.len())
    opening = _attributes(itemsets.drop("items"))
    _write(file, itemsets, pl.format("  <Itemset{}>{}</Itemset>\n", opening, references.list.join("")))
    _write(file, rules, pl.format("  <AssociationRule{}/>\n", _attributes(rules)))
    file.write(_TAIL.encode())


def _rules_and_itemsets(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Under the names of PMML's attributes. The sides of the rules are the ids of itemsets."""
    if {"items", "count", "support"} <= set(frame.columns):
        itemsets = frame.select(_as_text("items"), "support").with_row_index("id", offset=1)
        return pl.DataFrame(schema={"confidence": pl.Float64}), itemsets
    if "segment" in frame.columns or not {*SIDES, "count", "support", "confidence"} <= set(frame.columns):
        raise SettingError("PMML holds one set of rules or itemsets; write this table in another format.")
    if "reverse_confidence" in frame.columns:
        frame = unfold_mirrored(frame)
    measures = {attribute: name for name, attribute in _RULE_MEASURES.items() if name in frame.columns}
    rules = frame.select(*map(_as_text, SIDES), **measures)
    sides = pl.concat([rules[side].alias("items") for side in SIDES])
    itemsets = sides.to_frame().unique(maintain_order=True).with_row_index("id", offset=1)
    ids = sides.to_frame().join(itemsets, on="items", how="left", maintain_order="left")["id"]
    return rules.with_columns(antecedent=ids[: rules.height], consequent=ids[rules.height :]), itemsets


def _as_text(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.List(pl.String)).list.eval(SORTED)


def _attributes(numbers: pl.DataFrame) -> pl.Expr:
    return pl.concat_str(pl.format(f' {name}="{{}}"', name) for name in numbers.columns)


def _write(file: BinaryIO, table: pl.DataFrame, element: pl.Expr) -> None:
    for rows in table.iter_slices(_BATCH):
        file.write(rows.select(element.str.join("")).item().encode())
