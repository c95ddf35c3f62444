"""Writes one worker's events and exposures to the event store, off the event loop.

Requests that arrive during a write share the next commit. A lookup only notes its exposure in memory, so it
never waits for the store.
"""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from basket.errors import ModelError
from basket.experiments.events import Event, EventRows, customer_hash
from basket.experiments.state import Assignment, ExperimentState, experiments_file, now
from basket.service.live import Watched
from basket.service.problems import RefusalError

if TYPE_CHECKING:
    from basket.experiments.store import EventStore

KEYLESS_EVENTS_A_SECOND = 2000
_BURST = 10 * KEYLESS_EVENTS_A_SECOND
_MOST_WAITING = 200_000
_FLUSH_SECONDS, _RETRY_SECONDS = 0.25, 2
_EXPIRE_SECONDS = 3600
_log = logging.getLogger("basket")


@dataclass(eq=False)
class _Commit:
    rows: EventRows = field(default_factory=EventRows)
    is_stored: bool = False


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.state = Watched(experiments_file(folder))
        self._folder = folder
        self._store: EventStore | None = None
        self._next, self._writing = _Commit(), asyncio.Lock()
        # What lookups have noted, by the key of its row. It waits here until a write succeeds.
        self._exposures: dict[Assignment, int] = {}
        self._customers: dict[tuple[int, int, int], int] = {}
        self._megabytes = 0.0
        self._allowance, self._refilled = float(_BURST), time.monotonic()
        self._logged: str | None = None

    def expose(self, assignment: Assignment, customer: str | int | None = None) -> None:
        if len(self._exposures) + len(self._customers) < _MOST_WAITING:
            self._exposures.setdefault(assignment, now())
            if customer is not None:
                experiment, visitor, _ = assignment
                self._customers[experiment, customer_hash(self.state.get(), customer), visitor] = now()

    async def record(self, events: list[Event], keyed: bool) -> None:
        """Returns once the events are on disk."""
        if not (state := self.state.get()).secret:
            state = await self.state.change(ExperimentState.with_secret)
        if not keyed:
            self._admit(state, len(events))
        commit = self._next
        if len(commit.rows) < _MOST_WAITING:
            commit.rows.add_events(state, events, now(), keyed)
            await asyncio.shield(self.flush(commit))  # a write in its thread cannot be cancelled
        if not commit.is_stored:
            raise RefusalError(503, "The event store is busy or failing; send the same events again later.")

    async def flush(self, commit: _Commit | None = None) -> None:
        async with self._writing:
            if commit not in (None, self._next) or not (
                self._next.rows or self._exposures or self._customers
            ):
                return  # another request has written it
            state, commit, self._next = self.state.get(), self._next, _Commit()
            exposures, customers, self._exposures, self._customers = self._exposures, self._customers, {}, {}
            if self._megabytes < state.max_mb:
                commit.rows.exposures = [(*key[:2], int(key[2]), time) for key, time in exposures.items()]
            commit.rows.customers += [(*key, time) for key, time in customers.items()]
            try:
                await asyncio.to_thread(self._write, state, commit.rows)
                commit.is_stored = True
            except ModelError as error:
                self._exposures |= exposures
                self._customers |= customers
                self._report(str(error))
                return
            is_full = self._megabytes >= state.max_mb
            self._report(
                "The event store is full; see `basket experiment store --max-mb`." if is_full else None
            )

    async def run(self) -> None:
        await asyncio.gather(self._keep_flushing(), self._keep_expiring())

    async def _keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self._logged else _FLUSH_SECONDS)
            await asyncio.shield(self.flush())

    async def _keep_expiring(self) -> None:
        while True:
            if (state := self.state.get()).secret:
                try:
                    await asyncio.to_thread(self._expire, state)
                except ModelError as error:
                    self._report(str(error))
            await asyncio.sleep(_EXPIRE_SECONDS)

    def open_store(self, state: ExperimentState) -> "EventStore":
        """A service that takes no events never loads the database's driver."""
        from basket.experiments.store import EventStore

        return EventStore(self._folder, state.url)

    def _write(self, state: ExperimentState, rows: EventRows) -> None:
        if self._store is not None and self._store.url != state.url:
            self._store.close()
            self._store = None
        self._store = self._store or self.open_store(state)
        self._store.write(rows)
        self._megabytes = self._store.megabytes()

    def _expire(self, state: ExperimentState) -> None:
        with self.open_store(state) as store:
            store.expire(state)
            self._megabytes = store.megabytes()

    def _admit(self, state: ExperimentState, count: int) -> None:
        """Bounds keyless events by disk, and by a token bucket."""
        if self._megabytes >= state.max_mb:
            raise RefusalError(507, "The event store is full, and takes events only with the key.")
        moment = time.monotonic()
        self._allowance = min(_BURST, self._allowance + (moment - self._refilled) * KEYLESS_EVENTS_A_SECOND)
        self._refilled = moment
        if count > self._allowance:
            raise RefusalError(429, "Too many events are coming without the key; send these again later.")
        self._allowance -= count

    def _report(self, failure: str | None) -> None:
        if failure not in (None, self._logged):
            _log.error("%s", failure)
        self._logged = failure
