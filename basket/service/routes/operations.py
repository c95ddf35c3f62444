"""Routes for load balancers and monitoring."""

from typing import Annotated, Literal, TypedDict

from msgspec import Meta

from basket.service.context import RequestContext
from basket.service.endpoint import RawBody, endpoint
from basket.service.replies import ModelVersion

_GROUP = "Operations"


class Alive(TypedDict):
    """The process answers."""

    status: Literal["ok"]


class Ready(Alive):
    """A model is loaded."""

    model: ModelVersion
    current: Annotated[bool, Meta(description="False while the published model is unfit to serve.")]


@endpoint("GET", "/health/live", group=_GROUP, gives=Alive, volatile=True)
async def live(context: RequestContext, _: None) -> Alive:
    """Liveness"""
    return {"status": "ok"}


@endpoint("GET", "/health/ready", group=_GROUP, gives=Ready, volatile=True)
async def ready(context: RequestContext, _: None) -> Ready:
    """Readiness

    A worker takes requests only once its model has answered a trial lookup. It stays ready when a newer
    model is refused, as the older one still serves.
    """
    return {
        "status": "ok",
        "model": context.model.version.id,
        "current": context.service.live.refusal is None,
    }


@endpoint("GET", "/metrics", group=_GROUP, gives="text/plain", volatile=True)
async def metrics(context: RequestContext, _: None) -> RawBody:
    """Prometheus metrics

    The sums over all workers.
    """
    return RawBody(
        context.service.metrics.text(), [("content-type", "text/plain; version=0.0.4; charset=utf-8")]
    )


ENDPOINTS = [live, ready, metrics]
