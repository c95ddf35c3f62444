"""One worker's ASGI application, and its background tasks."""

import asyncio
import logging
import multiprocessing
import signal
from pathlib import Path

from basket.service.context import Service
from basket.service.endpoint import Message, Receive, Send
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
        self._middleware = Middleware(Router(ENDPOINTS), self._service)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            reply = await self._middleware.respond(scope, receive)
            await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
            await send({"type": "http.response.body", "body": reply.body})
            return
        await receive()  # lifespan.startup
        tasks = [
            asyncio.create_task(each) for each in (_poll(self._service.live), self._service.recorder.run())
        ]
        await send({"type": "lifespan.startup.complete"})
        await receive()  # lifespan.shutdown
        for task in tasks:
            task.cancel()
        await self._service.recorder.flush()
        await send({"type": "lifespan.shutdown.complete"})


async def _poll(live: Live) -> None:
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        try:
            await live.follow()
        except Exception:
            logging.getLogger("basket").exception("Looking for a new model failed.")
        await asyncio.sleep(_POLL_SECONDS)
    signal.raise_signal(signal.SIGTERM)  # the service was killed; a worker must not keep its port
