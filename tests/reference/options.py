"""The groups of options that commands, job files and Python share."""

from dataclasses import fields
from typing import get_type_hints

from basket.methods.registry import METHODS
from basket.settings import (
    analysis,
    building,
    decisions,
    evaluation,
    exporting,
    lookup,
    mining,
    reading,
    sequences,
    similarity,
    study,
    utility,
)
from tests.reference.markdown import anchor, attribute_docs, default_of, kind_of, table

# Class -> its heading, and the page that explains it.
GROUPS = {
    reading.ReadSettings: ("Reading", "reading"),
    mining.MiningSettings: ("Mining", "mining"),
    mining.ItemsetSettings: ("Itemsets", "mining"),
    mining.RuleSettings: ("Rules", "mining"),
    utility.UtilitySettings: ("Utility", "mining"),
    sequences.SequenceSettings: ("Sequences", "sequences"),
    sequences.SequentialRuleSettings: ("Sequential rules", "sequences"),
    mining.ProfileSettings: ("Profile", "mining"),
    analysis.SegmentSettings: ("Segments", "questions"),
    analysis.ChangeSettings: ("Changes", "questions"),
    analysis.SubstituteSettings: ("Substitutes", "questions"),
    sequences.LaterSettings: ("Later orders", "questions"),
    decisions.OfferSettings: ("Offers", "decisions"),
    decisions.PromotionSettings: ("Promotions", "decisions"),
    decisions.DelistingSettings: ("Delisting", "decisions"),
    decisions.SegmentItemSettings: ("Segment items", "decisions"),
    building.BuildSettings: ("Building", "model"),
    evaluation.EvaluationSettings: ("Evaluating", "recommendations"),
    lookup.Filters: ("Filters", "lookups"),
    exporting.ExportSettings: ("Exporting", "exports"),
    similarity.ScoreSettings: ("Scoring", "methods"),
    similarity.NeighbourSettings: ("Neighbours", "methods"),
    similarity.TermsSettings: ("Terms", "methods"),
    study.StudySettings: ("Study", "ratings"),
}

_INTRODUCTION = """\
# Options

An option has one name wherever it is offered: `min_count=20` in [Python](python.md), `min_count = 20` in a
[job file](job.md), and `--min-count 20` on the [command line](cli.md). An empty default means that the option
is off, or that basket chooses from the data. One value stands for a list of one. On the command line, repeat
a flag for a list, and write `--tune` for true and `--no-tune` for false."""


def page():
    yield _INTRODUCTION
    for cls, (title, topic) in GROUPS.items():
        base = group_of(cls.__mro__[1])
        yield f"## {title}"
        yield f"See [{topic}](../{topic}.md)." + (
            f" It has the options of {link(base, '')}, and these." if base else ""
        )
        yield table(["Option", "Value", "Default", "Meaning"], rows_of(cls, beyond=base))
    yield "## Methods"
    yield (
        "The values of `using`, beside a build's `scores` and hybrids. Without ratings, `user_` methods "
        "need `methods` to name them too."
    )
    rows = [_method_row(method, using) for method in METHODS for using in method.using]
    yield table(["`using`", "Starts from", "Needs"], rows)


def _method_row(method, using):
    needs = [need.fix.partition(";")[0] for need in method.needs_of(using)]
    needs += ["`methods` to name it"] * method.on_request
    start = "a customer" if method.starts_from_customer else "items or a customer"
    return f"`{using}`", start, "; ".join(needs) or "orders"


def group_of(cls):
    """The class itself or its nearest base, of those that have a heading here."""
    return next((base for base in cls.__mro__ if base in GROUPS), None)


def link(cls, path="options.md"):
    title = GROUPS[cls][0]
    return f"[{title}]({path}#{anchor(title)})"


def rows_of(cls, beyond=None):
    """A row for each field, but for those that the class `beyond` has just so."""
    docs, hints, known = attribute_docs(cls), get_type_hints(cls), rows_of(beyond) if beyond else []
    rows = [
        (f"`{field.name}`", kind_of(hints[field.name]), default_of(field.default), docs.get(field.name, ""))
        for field in fields(cls)
    ]
    return [row for row in rows if row not in known]
