"""Starts the workers on granian, and cleans up after them."""

import gc
import logging
import os
import socket
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from basket.errors import SettingError
from basket.experiments.state import experiments_file
from basket.model import state
from basket.service.keys import Keys
from basket.service.live import open_shared
from basket.settings.serving import ServeSettings

_SECONDS_TO_FINISH = 8  # for open requests at shutdown; container runtimes wait 10
_YOUNG_OBJECTS = 20_000  # between collections; the waiting requests alone hold more than the usual 700


def serve(folder: Path, settings: ServeSettings) -> None:
    """Answer lookups until SIGTERM or Ctrl-C. Whatever would stop a worker from starting is raised here."""
    keys = Keys.find(settings.key_file)
    address, port = _free_address(settings.host, settings.port)
    with tempfile.TemporaryDirectory(prefix="basket-serve-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        version = open_shared(folder, None, scratch).version.id
        state.merchandising_file(folder).read()
        state.recommenders_file(folder).read()
        experiments_file(folder).read()
        _announce(version, address, port, keys)
        server = Granian(
            "basket",
            address=address,
            port=port,
            interface=Interfaces.RSGI,
            workers=settings.workers,
            websockets=False,
            backpressure=4096,
            respawn_failed_workers=True,
            respawn_interval=0,
            workers_kill_timeout=_SECONDS_TO_FINISH,
            log_level=LogLevels.warning,
            log_dictconfig=_logging(),
        )
        server.serve(
            target_loader=partial(_load, folder.absolute(), scratch, settings, keys), wrap_loader=False
        )


def _load(folder: Path, scratch: Path, settings: ServeSettings, keys: Keys) -> Any:
    """Runs in each worker."""
    from basket.service.app import Application

    app = Application(folder, scratch, settings, keys)
    _spare_thread_switches(settings.workers)
    gc.collect()
    gc.freeze()  # or each full collection would stall requests to walk the imported modules
    gc.set_threshold(_YOUNG_OBJECTS)
    return app


def _spare_thread_switches(workers: int) -> None:
    """With no core to spare, granian's network thread would interrupt the Python thread after each reply.
    Under Linux's batch policy it waits its turn, and sends many replies at once."""
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) <= workers:
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _free_address(host: str, port: int) -> tuple[str, int]:
    """granian binds with SO_REUSEPORT, and would silently split a port's requests with an older service."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server(address[:2], family=family) as probe:
            return probe.getsockname()[:2]
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SettingError(
            f"Cannot listen on {host}:{port} ({cause}); give another --port or --host."
        ) from None


def _announce(version: str, address: str, port: int, keys: Keys) -> None:
    log = logging.getLogger("basket")
    host = f"[{address}]" if ":" in address else address
    log.info("Serving model %s at http://%s:%d (the API is described at /docs).", version, host, port)
    if not keys:
        log.info("BASKET_API_KEY is not set, so the routes for customers and for changes are closed.")


def _logging() -> dict[str, Any]:
    """For every process. There is no access log: URLs hold customer ids."""
    return {
        "formatters": {"timed": {"format": "%(asctime)s %(levelname)s [%(process)d] %(message)s"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
        "loggers": {
            name: {"handlers": ["stderr"], "level": "INFO", "propagate": False}
            for name in ("basket", "_granian")
        },
    }
