"""One worker's application, and its background tasks.

It speaks granian's own interface, RSGI, which costs a request less than ASGI does.
"""

import asyncio
import logging
import multiprocessing
import signal
from pathlib import Path

from basket.service.context import Service
from basket.service.keys import Keys
from basket.service.live import Live
from basket.service.metrics import Metrics
from basket.service.middleware import Middleware
from basket.service.recorder import Recorder
from basket.service.router import Router
from basket.service.routes import ENDPOINTS
from basket.settings.serving import ServeSettings

_POLL_SECONDS = 0.25


class Application:
    def __init__(self, folder: Path, scratch: Path, settings: ServeSettings, keys: Keys) -> None:
        live = Live(folder, scratch, cache_bytes=settings.cache_mb << 20)
        metrics = Metrics(scratch, [each.path for each in ENDPOINTS], live)
        self._service = Service(
            settings, keys, live, metrics, Recorder(folder), frozenset(settings.public_fields)
        )
        self.__rsgi__ = Middleware(Router(ENDPOINTS), self._service).respond

    def __rsgi_init__(self) -> None:
        """Before the event loop starts."""
        loop, service = asyncio.get_event_loop(), self._service
        self._tasks = [loop.create_task(each) for each in (_poll(service.live), service.recorder.run())]

    def __rsgi_del__(self) -> None:
        """After it has stopped."""
        for task in self._tasks:
            task.cancel()
        asyncio.get_event_loop().run_until_complete(self._service.recorder.flush())


async def _poll(live: Live) -> None:
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        try:
            await live.follow()
        except Exception:
            logging.getLogger("basket").exception("Looking for a new model failed.")
        await asyncio.sleep(_POLL_SECONDS)
    signal.raise_signal(signal.SIGTERM)  # the service was killed; a worker must not keep its port
