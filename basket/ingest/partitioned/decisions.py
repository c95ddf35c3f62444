"""Decisions that need all the input, where each partition sees only its own lines.

A partition chooses from its own evidence, and records that. If the evidence of all partitions then leads to
another choice, the work is done again with that one. Each round settles at least the earliest choice that was
open.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from basket.data import Report
from basket.ingest.context import Choice, Context, Evidence


class Decision(NamedTuple):
    question: str
    evidence: Any
    rule: Callable[[list[Any]], Any]
    choice: Any = None
    """What the partition acted on."""


@dataclass
class ReadState:
    """The report and the decisions so far, which are shuffled with each partition's order lines."""

    report: Report = field(default_factory=Report)
    modified: dict[int, float] = field(default_factory=dict)
    split_sizes: dict[int, int] = field(default_factory=dict)
    """An input split's number -> how many order headers it has."""
    choices: list[Decision] = field(default_factory=list)
    remarks: list[Decision] = field(default_factory=list)

    def without_decisions(self) -> "ReadState":
        return ReadState(self.report, self.modified)

    @classmethod
    def merged(cls, partitions: Iterable["ReadState"]) -> Self:
        whole = cls()
        for part in partitions:
            add_to_report(whole.report, part.report)
            whole.modified |= part.modified
            whole.split_sizes |= part.split_sizes
            whole.choices += part.choices
            whole.remarks += part.remarks
        return whole

    def settled(self) -> dict[str, Any]:
        """Question -> the choice that all the evidence leads to."""
        return {question: rule(evidence) for question, rule, evidence in _pooled(self.choices)}

    def agree(self) -> bool:
        settled = self.settled()
        return all(decision.choice == settled[decision.question] for decision in self.choices)

    def conclude(self, context: Context) -> None:
        """Adds the partitions' reports to that of the whole, or refuses the input."""
        context.report.sources = []
        add_to_report(context.report, self.report)
        for _, rule, evidence in _pooled(self.remarks):
            if note := rule(evidence):
                context.note(note)


@dataclass(kw_only=True)
class PartitionContext(Context):
    settled: dict[str, Any] = field(default_factory=dict)
    state: ReadState = field(default_factory=ReadState)

    def resumed(self, state: ReadState) -> Self:
        """For a further step of one partition. Its state is copied, as the step may run more than once."""
        report, modified = deepcopy(state.report), dict(state.modified)
        own = ReadState(report, modified, state.split_sizes, [*state.choices], [*state.remarks])
        return replace(self, report=report, modified=modified, state=own)

    def decide(self, question: str, evidence: Evidence, rule: Callable[[list[Evidence]], Choice]) -> Choice:
        choice: Choice = self.settled[question] if question in self.settled else rule([evidence])
        self.state.choices.append(Decision(question, evidence, rule, choice))
        return choice

    def remark(self, topic: str, evidence: Evidence, rule: Callable[[list[Evidence]], str | None]) -> None:
        self.state.remarks.append(Decision(topic, evidence, rule))


def add_to_report(whole: Report, part: Report) -> None:
    """Merges how the input was read. The counts come from `ReadStatistics`."""
    for name in ("sources", "unused", "notes"):
        setattr(whole, name, list(dict.fromkeys([*getattr(whole, name), *getattr(part, name)])))
    for name in ("layout", "columns"):
        for key, value in getattr(part, name).items():
            getattr(whole, name).setdefault(key, value)
    whole.checks |= {claim: held and whole.checks.get(claim, True) for claim, held in part.checks.items()}
    whole.currency = whole.currency or part.currency


def _pooled(decisions: list[Decision]) -> list[tuple[str, Callable[[list[Any]], Any], list[Any]]]:
    found = defaultdict(list)
    for decision in decisions:
        found[decision.question].append(decision)
    return [
        (question, each[0].rule, [decision.evidence for decision in each]) for question, each in found.items()
    ]
