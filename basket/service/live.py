"""Keeps one worker's model, merchandising and named recommenders in step with the model folder."""

import asyncio
import gc
import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from basket.errors import BasketError, ModelError
from basket.model import Model, state, store
from basket.model.store_files import replacing
from basket.service.cache import ReplyCache
from basket.service.product_json import ProductJson
from basket.service.served_model import ServedModel

T = TypeVar("T")

_RETRY_SECONDS = 5  # a refused version may be one that is still being copied
_log = logging.getLogger("basket")


class Snapshot(NamedTuple):
    """What a request is answered from. Each has caches of its own, so no reply outlives its sources."""

    model: ServedModel
    products: ProductJson
    replies: ReplyCache


class Watched(Generic[T]):
    """The content of a state file. If the file turns unreadable, the last good content stays in force."""

    def __init__(self, file: state.StateFile[T]) -> None:
        self.file = file
        self._stamp = file.stamp()
        self._content = file.read()

    def get(self) -> T:
        if (stamp := self.file.stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._content = self.file.read()
            except ModelError as error:
                _log.error("%s Until then its earlier content holds.", error)
        return self._content

    async def change(self, edit: Callable[[T], T]) -> T:
        return await asyncio.to_thread(self.file.change, edit)


class Live:
    """`scratch` is a folder that the workers of one service share."""

    def __init__(self, folder: Path, scratch: Path, cache_bytes: int) -> None:
        self._folder, self._scratch, self._cache_bytes = folder, scratch, cache_bytes
        self.merchandising = Watched(state.merchandising_file(folder))
        self.recommenders = Watched(state.recommenders_file(folder))
        self.refusal: str | None = None
        """Why the published version is not the one being served."""
        self._retry: tuple[str | None, float] = None, 0.0
        self._has_looked = False
        self._serve(open_shared(folder, _last_good(scratch), scratch))

    def snapshot(self) -> Snapshot:
        """A change of merchandising holds from the next request on.

        The event loop runs its queue in order, so one look at the file serves all requests that are in it.
        """
        if not self._has_looked:
            asyncio.get_running_loop().call_soon(setattr, self, "_has_looked", False)
            self._has_looked = True
            if self.merchandising.get() is not self._applied:
                self._serve(self._snapshot.model)
        return self._snapshot

    async def follow(self) -> None:
        """Switch to the published version if it is new and sound. Requests go on while it loads."""
        serving, published = self._snapshot.model.version.id, None
        try:
            published = store.current_id(self._folder)
            if published == serving:
                self.refusal = None
                return
            if published == self._retry[0] and time.monotonic() < self._retry[1]:
                return
            self._serve(await asyncio.to_thread(open_shared, self._folder, published, self._scratch))
        except (ModelError, OSError) as error:
            if str(error) != self.refusal:
                _log.error("Still serving model %s: %s", serving, error)
            self.refusal, self._retry = str(error), (published, time.monotonic() + _RETRY_SECONDS)
        else:
            self.refusal = None
            _log.info("Now serving model %s.", published)
            gc.collect()  # a refused request's traceback may still hold the old model, and so its files
            shutil.rmtree(self._scratch / serving, ignore_errors=True)  # what is mapped stays readable

    def _serve(self, model: ServedModel) -> None:
        merchandising = self.merchandising.get()
        model = model.with_merchandising(merchandising)
        self._snapshot = Snapshot(model, ProductJson(model), ReplyCache(self._cache_bytes))
        self._applied = merchandising


def open_shared(folder: Path, version: str | None, scratch: Path) -> ServedModel:
    """A model on memory that all workers share, once it has shown that it answers."""
    version = version or store.current_id(folder)
    try:
        model = ServedModel(store.open_version(folder, version, unpack_to=scratch, quick=True)).warm()
        _try_lookups(model)
    except Exception as error:
        shutil.rmtree(scratch / version, ignore_errors=True)
        if isinstance(error, BasketError):
            raise ModelError(str(error)) from None
        if isinstance(error, OSError):
            raise ModelError(
                f"Cannot unpack the model in {scratch} ({error}); set TMPDIR to a place with room."
            ) from None
        raise ModelError(
            f"Version {version} in {folder} cannot be served ({error!r}); build it again."
        ) from error
    with replacing(scratch / "last-good") as file:
        file.write(version.encode())
    return model


def _try_lookups(model: Model) -> None:
    for item in model.catalogue["item"].head(1):
        for found in model.bought_together(item), model.also_bought(item), model.complete_cart([item]):
            for run in found.runs:
                model.field_values(("item", "name", "price"), run.codes)
                run.explained()


def _last_good(scratch: Path) -> str:
    """Where a worker starts, so that one which is restarted never meets a version that was refused."""
    return (scratch / "last-good").read_text()
