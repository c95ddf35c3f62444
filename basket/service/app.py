"""Puts one worker's application together."""

import asyncio
import logging
import multiprocessing
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from litestar import Litestar
from litestar.config.cors import CORSConfig

from basket.service.endpoint import route_handlers
from basket.service.front import Front
from basket.service.keys import Keys
from basket.service.live import Live
from basket.service.metrics import Metrics
from basket.service.problems import problem_response
from basket.service.routes import ENDPOINTS
from basket.service.visit import Worker
from basket.settings.serving import ServeSettings

_LOOK_EVERY_SECONDS = 0.25


def create_app(folder: Path, scratch: Path, settings: ServeSettings, keys: Keys) -> Front:
    live = Live(folder, scratch, cache_bytes=settings.cache_mb << 20)

    @asynccontextmanager
    async def watching(app: Litestar) -> AsyncIterator[None]:
        task = asyncio.create_task(_watch(live))
        yield
        task.cancel()

    router = Litestar(
        route_handlers(ENDPOINTS),
        lifespan=[watching],
        exception_handlers={Exception: problem_response},
        cors_config=_cors(settings),
        openapi_config=None,
        logging_config=None,  # Litestar would log the paths of failed requests, and those may name customers
        debug=False,
    )
    metrics = Metrics(scratch, [route.path_format for route in router.routes], live)
    return Front(
        router,
        Worker(settings, keys, live, metrics, frozenset(settings.public_fields)),
        cached={each.path for each in ENDPOINTS if each.cached},
        never_public={each.path for each in ENDPOINTS if each.volatile},
    )


def _cors(settings: ServeSettings) -> CORSConfig | None:
    """`Authorization` is not among the headers: the key has no place in a shop's page."""
    if not settings.origins:
        return None
    return CORSConfig(
        allow_origins=settings.origins, allow_methods=["GET", "POST"], allow_headers=["content-type"]
    )


async def _watch(live: Live) -> None:
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        try:
            await live.follow()
        except Exception:
            logging.getLogger("basket").exception("Looking for a new model failed.")
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
    signal.raise_signal(signal.SIGTERM)  # the service was killed; a worker must not keep its port
