"""What the steps of one read share: the settings, the report, and the choices that need all the input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from basket.data import Report
from basket.errors import BasketError
from basket.ingest.table import Steps
from basket.settings.reading import ReadSettings

Evidence = TypeVar("Evidence")
Choice = TypeVar("Choice")


@dataclass(kw_only=True)
class Context:
    """A step may see only one partition of the lines, so it never concludes from them what holds for the
    input. It hands its evidence to a rule that takes that of all partitions. Here there is just one.

    A rule is a function of a module, or a `partial` of one, as it may be sent to another machine.
    """

    settings: ReadSettings
    report: Report = field(default_factory=Report)
    clean: bool = True
    """Whether to drop fees and cancellations, and merge spellings."""
    keeps_empty: bool = False
    """Whether a basket without items counts, as an empty list does."""
    modified: dict[int, float] = field(default_factory=dict)
    """A table's number -> when its file was written."""
    steps: Steps | None = None

    def decide(self, question: str, evidence: Evidence, rule: Callable[[list[Evidence]], Choice]) -> Choice:
        """A choice that the steps act on."""
        return rule([evidence])

    def remark(self, topic: str, evidence: Evidence, rule: Callable[[list[Evidence]], str | None]) -> None:
        """A note for the report, if the rule gives one. The rule may also refuse the input."""
        if (note := rule([evidence])) and note not in self.report.notes:
            self.report.notes.append(note)

    def note(self, text: str, topic: str | None = None) -> None:
        """A note that any partition can give. Of several on one topic, the first stands."""
        self.remark(topic or text, text, first_given)

    def refuse(self, error: BasketError) -> None:
        """For an error that follows from a choice. In a partition it returns, as the choice may change."""
        self.remark(str(error), error, _raise_first)


def first_given(values: Iterable[Evidence | None]) -> Evidence | None:
    return next((value for value in values if value is not None), None)


def _raise_first(errors: list[BasketError]) -> None:
    raise errors[0]
