"""The public names, from their signatures and docstrings. A name that stands here has to keep working."""

import inspect
import re
from dataclasses import fields
from functools import cached_property, reduce

import basket
from basket.reporting.shop_report import ShopReport
from tests.reference.markdown import anchor, attribute_docs, prose, table
from tests.reference.options import GROUPS, link

# Heading -> name -> the groups of options that it takes as keywords.
NAMES = {
    "Orders": {"read": ["Reading"], "Baskets": [], "roll_up": []},
    "Itemsets and rules": {
        "frequent_itemsets": ["Itemsets"],
        "association_rules": ["Rules"],
        "high_utility_itemsets": ["Utility"],
        "support_profile": ["Profile"],
        "remeasure": [],
    },
    "Sequences": {"frequent_sequences": ["Sequences"], "sequential_rules": ["Sequential rules"]},
    "Questions": {
        "category_rules": ["Rules"],
        "segment_rules": ["Segments"],
        "rule_changes": ["Changes"],
        "substitutes": ["Substitutes"],
        "bought_later": ["Later orders"],
    },
    "Decisions": {
        "offers": ["Offers"],
        "promotion_effects": ["Promotions"],
        "delisting": ["Delisting"],
        "segment_items": ["Segment items"],
    },
    "Similarity": {"similar_items": ["Neighbours"], "significant_terms": ["Terms"], "register_score": []},
    "Models": {
        "build": ["Reading", "Building"],
        "load": [],
        "Model": [],
        "Recommendation": [],
        "evaluate": ["Reading", "Evaluating"],
        "study": ["Reading", "Study"],
        "run_job": [],
    },
    "Output": {
        "report": ["Reading", "Building"],
        "export": ["Exporting", "Filters"],
        "with_names": [],
        "write_table": [],
        "to_sparse": [],
        "to_one_hot": [],
    },
    "Errors": {"BasketError": []},
}
# Name -> the class of what it is or returns, and that class's public members.
_MEMBERS = {
    "Baskets": (basket.Baskets, "catalogue orders report views ratings disliked to_lists take up_to"),
    "Model": (
        basket.Model,
        "bought_together also_bought complete_cart for_customer buy_again complements alternatives "
        "best_sellers trending "
        "rules_for predict_ratings item_table customer_table rules itemsets catalogue methods warm",
    ),
    "report": (ShopReport, "tables figures graph save"),
}
# Docstrings that speak to those who work on the class.
_INSTEAD = {
    "Baskets": "What `read` returns, and what the other functions take. `len` counts the baskets.",
    "Recommendation": "One item of a lookup's list. [Results](../lookups.md#results) has its fields.",
}
_INTRODUCTION = """\
# Python

These are the names of `import basket`. Tables are polars frames. What basket chooses is logged at level INFO,
to the logger `basket`. [The mlxtend drop-in](../comparison.md#the-mlxtend-drop-in) has its own names."""

_BY_TITLE = {title: cls for cls, (title, _) in GROUPS.items()}


def page():
    yield _INTRODUCTION
    links = {heading: (f"[{name}](#{anchor(name)})" for name in names) for heading, names in NAMES.items()}
    yield table(["For", "Names"], [(heading, ", ".join(each)) for heading, each in links.items()])
    for name, titles in reduce(dict.__or__, NAMES.values()).items():
        yield f"## {name}"
        yield from _described(name, [_BY_TITLE[title] for title in titles])
        if name in _MEMBERS:
            cls, members = _MEMBERS[name]
            yield table(["Member", "Meaning"], [_member(cls, member) for member in members.split()])


def _described(name, groups):
    thing = getattr(basket, name)
    if inspect.isfunction(thing):
        yield f"`basket.{name}{_signature(thing)}`"
    listed = {field.name for group in groups for field in fields(group)}
    paragraphs = [
        _paragraph(each, listed) for each in (_INSTEAD.get(name) or inspect.getdoc(thing)).split("\n\n")
    ]
    yield from paragraphs
    if missing := [link(group) for group in groups if link(group) not in "".join(paragraphs)]:
        yield f"Options: {', '.join(missing)}."


def _paragraph(text, listed):
    """Lines such as `name: meaning` become a list, without those that the page of options has."""
    lead, *entries = re.split(r"(?m)^(?=\w+(?:, \w+)*: )", re.sub(r"(?m)^The other options .*", "", text))
    bullets = []
    for names, _, meaning in (entry.partition(": ") for entry in entries):
        if not set(names.split(", ")) <= listed:
            bullets.append(f"- `{names}`: {prose(meaning)}")
    text = "\n\n".join(filter(None, [prose(lead), "\n".join(bullets)]))
    for cls in GROUPS:
        text = text.replace(f"`{cls.__name__}`", link(cls))
    return text


def _member(cls, name):
    thing = inspect.getattr_static(cls, name, None)
    if inspect.isfunction(thing):
        return f"`{name}{_signature(thing)}`", inspect.getdoc(thing) or ""
    is_property = isinstance(thing, property | cached_property)
    return f"`{name}`", (thing.__doc__ if is_property else attribute_docs(cls).get(name)) or ""


def _signature(function):
    """Without types, which name private classes; an editor shows them."""
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')
