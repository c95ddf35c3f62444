"""Take events, and give an experiment's results."""

import asyncio
from typing import Annotated, TypedDict

import msgspec
from msgspec import Meta

from basket.experiments.events import Event
from basket.experiments.results import ExperimentResults, results
from basket.service.context import RequestContext
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_EVENTS, MAX_KEYLESS_EVENTS
from basket.service.problems import RefusalError

_GROUP = "Experiments"


class EventBatch(msgspec.Struct, forbid_unknown_fields=True):
    events: Annotated[
        list[Event],
        Meta(
            max_length=MAX_EVENTS,
            examples=[[]],
            description=f"Without the key, {MAX_KEYLESS_EVENTS} at most.",
        ),
    ]


class Receipt(TypedDict):
    """The events are on disk. Those that were there already count once."""

    accepted: int


@endpoint("POST", "/v1/events", group=_GROUP, takes=EventBatch, gives=Receipt, may_be_busy=True)
async def record(context: RequestContext, asked: EventBatch) -> Receipt:
    """Report what visitors saw, clicked, added and bought

    All of a batch is stored, or none of it, and it is safe to send again. Without the key, events are taken
    only while an experiment runs or under `--public-events`, and their `revenue` is ignored.
    """
    service = context.service
    if not context.keyed:
        if not (service.settings.public_events or service.recorder.state.get().running):
            context.require_key("With no experiment running and no --public-events, this route")
        if len(asked.events) > MAX_KEYLESS_EVENTS:
            raise RefusalError(413, f"Without the key, send {MAX_KEYLESS_EVENTS} events at most.", "events")
    if asked.events:
        await service.recorder.record(asked.events, context.keyed)
    return {"accepted": len(asked.events)}


@endpoint("GET", "/v1/experiment", group=_GROUP, gives=ExperimentResults, closed=True, may_be_busy=True)
async def show(context: RequestContext, _: None) -> ExperimentResults:
    """The latest experiment's results

    The page /experiment draws them.
    """
    recorder = context.service.recorder
    if not (state := recorder.state.get()).secret:
        return ExperimentResults()

    def read() -> ExperimentResults:
        with recorder.open_store(state) as store:
            return results(store, state, state.experiments[-1] if state.experiments else None)

    await recorder.flush()
    return await asyncio.to_thread(read)


ENDPOINTS = [record, show]
