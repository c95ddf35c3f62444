"""Finds the reading that explains a table, or refuses the table.

The shapes are tried from the likeliest on. In each, the headers propose the roles. A failed check names its
suspects, and each gives a further reading in which that role has another column or none. Such an amendment
costs the more, the more surely the header spoke. The cheapest reading that passes all checks wins; if another
is as cheap and gives other baskets, neither does.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from basket.errors import BasketError, InputError, SettingError
from basket.ingest import headers
from basket.ingest.checks import Fault, run_checks
from basket.ingest.roles import choose_roles, with_platform
from basket.ingest.roles.choice import Amendments, Choice, NoOrdersError, sampled_columns
from basket.ingest.shapes import possible_shapes
from basket.ingest.table import SourceTable
from basket.settings.reading import ReadSettings

_MOST_READINGS = 24
_COSTS = {headers.SURE: 3, headers.PARTIAL: 2, headers.DOUBTFUL: 1}
_MAKE_BASKETS = {"shape", "order", "item"}


class Reading(NamedTuple):
    choice: Choice
    clean: bool
    checks: dict[str, bool]
    """A check's claim -> whether it held. One that failed was overruled by the caller or the platform."""


class _Candidate(NamedTuple):
    cost: int
    turn: int
    amendments: Amendments
    notes: tuple[str, ...] = ()


def best_reading(table: SourceTable, settings: ReadSettings) -> Reading:
    refusals: list[BasketError] = []
    for shaped in possible_shapes(table, settings):
        try:
            return _best_roles(shaped, settings)
        except (NoOrdersError, SettingError) as refusal:
            refusals.append(refusal)
    raise refusals[0]


def is_taken_as_given(table: SourceTable, settings: ReadSettings) -> bool:
    """Lists, one-hot frames, and frames whose columns the caller names."""
    is_list = table.layout.get("shape") in ("baskets", "matrix")
    return table.in_memory and (is_list or settings.order is not None or settings.item is not None)


def _best_roles(table: SourceTable, settings: ReadSettings) -> Reading:
    as_given = is_taken_as_given(table, settings)
    clean = not as_given if settings.clean is None else settings.clean
    table = with_platform(table, clean)
    # What the caller has spelled out in Python is not second-guessed; the shape of a frame still is.
    is_checked = not as_given or table.from_cells
    columns, turns = sampled_columns(table), count()
    queue, seen = [_Candidate(0, next(turns), Amendments())], {Amendments()}
    winners: list[tuple[_Candidate, Reading]] = []
    refusal: BasketError | None = None
    for _ in range(_MOST_READINGS):
        if not queue or (winners and queue[0].cost > winners[0][0].cost):
            break
        candidate = heapq.heappop(queue)
        choice = Choice(table, columns, candidate.amendments)
        try:
            choose_roles(choice, settings, clean)
        except NoOrdersError as error:
            refusal = refusal or error
            continue
        outcomes = run_checks(choice) if is_checked else {}
        faults = [
            fault for fault in outcomes.values() if fault and not _is_overruled(fault, choice, settings)
        ]
        if faults:
            refusal = refusal or _refusal(faults[0], choice)
        else:
            choice.notes += candidate.notes
            winners.append((candidate, Reading(choice, clean, {k: v is None for k, v in outcomes.items()})))
        for cost, amendments, notes in _next_readings(choice, faults[:1]):
            if amendments not in seen:
                seen.add(amendments)
                heapq.heappush(
                    queue, _Candidate(candidate.cost + cost, next(turns), amendments, candidate.notes + notes)
                )
    if not winners:
        assert refusal is not None
        raise refusal
    best = winners[0][1]
    for _, other in winners[1:]:
        _require_agreement(best.choice, other.choice, refusal)
    return best


def _next_readings(choice: Choice, faults: list[Fault]) -> Iterator[tuple[int, Amendments, tuple[str, ...]]]:
    """The further cost of each, its amendments, and what to tell the user should it win."""
    barred, forced = choice.amendments
    for rival in choice.rivals:
        yield 0, Amendments(barred, forced | {rival}), ()
    for fault in faults:
        if fault.better is not None:
            note = (
                f"{fault.cause}, so it is read as the {fault.suspects[0]}; --{fault.suspects[0]} overrides."
            )
            yield 1, Amendments(barred, forced | {(fault.suspects[0], fault.better)}), (note,)
            continue
        for role in _open_suspects(fault, choice):
            name = choice.column(role).name
            note = f"{name} is not read as the {role}, since {fault.cause}; --{role} overrides."
            amended = Amendments(barred | {(role, name)}, forced - {(role, name)})
            yield _COSTS[choice.tier(role)], amended, (note,)


def _open_suspects(fault: Fault, choice: Choice) -> list[str]:
    """Those that may get another column. Once the caller names one that makes the baskets, the rest stand."""
    settled = choice.named | choice.table.roles.keys()
    if settled & _MAKE_BASKETS & set(fault.suspects):
        settled |= _MAKE_BASKETS
    return [role for role in fault.suspects if choice[role] and role not in settled]


def _is_overruled(fault: Fault, choice: Choice, settings: ReadSettings) -> bool:
    if fault.suspects == ("shape",):
        return settings.shape is not None
    is_settled = not (choice.named | choice.table.roles.keys()).isdisjoint(fault.suspects)
    return is_settled and (fault.better is not None or not _open_suspects(fault, choice))


def _refusal(fault: Fault, choice: Choice) -> BasketError:
    """A table whose headers name an order and a product is not one to pass over among other files."""
    is_sure = all(role and choice[role] and role not in choice.guessed for role in ("order", choice.product))
    kind = InputError if is_sure and fault.suspects != ("shape",) else NoOrdersError
    return kind(f"{choice.table.name} cannot be read as it is, since {fault.cause}; {fault.advice}.")


def _require_agreement(best: Choice, other: Choice, refusal: BasketError | None) -> None:
    """Two readings may differ in their columns, and still give the same baskets."""
    first, second = (set(map(tuple, choice.groups)) for choice in (best, other))
    agreement = {"order": len(first & second) / max(len(first | second), 1) if first or second else 1.0}
    items = [choice.column(choice.product) for choice in (best, other) if choice.product]
    agreement["item"] = min(a.steadiness(b.groups) for a in items for b in items) if items else 1.0
    for role, share in agreement.items():
        names = [choice.column(role).name for choice in (best, other) if choice[role]]
        if share < 0.85 and len(set(names)) < 2 and refusal is not None:
            raise refusal
        if share < 0.85 and len(set(names)) == 2:
            raise InputError(
                f"{best.table.name} has two equally likely {role} columns, {names[0]} and {names[1]}; "
                f"name one with --{role}."
            )
        if share < 1 and role == "order" and len(set(names)) == 2:
            best.notes.append(f"{names[1]} groups a few lines differently from {names[0]}; --order chooses.")
