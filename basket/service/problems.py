"""Every error as an RFC 9457 problem document."""

import logging
import traceback
from http import HTTPStatus
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException, MethodNotAllowedException

from basket.errors import ModelError, SettingError, close_matches

MEDIA_TYPE = "application/problem+json"


class Problem(msgspec.Struct, omit_defaults=True):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    parameter: str | None = None


class RefusalError(Exception):
    """Ends a request with a status, one sentence, and the parameter at fault."""

    def __init__(self, status: int, detail: str, parameter: str | None = None) -> None:
        super().__init__(detail)
        self.status, self.detail, self.parameter = status, detail, parameter


def problem_response(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    refusal = _of_routing(request, error) if isinstance(error, HTTPException) else _as_refusal(error)
    headers = {"Allow": ", ".join(_allowed(error))} if isinstance(error, MethodNotAllowedException) else {}
    if refusal.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    title = HTTPStatus(refusal.status).phrase
    problem = Problem("about:blank", title, refusal.status, refusal.detail, refusal.parameter)
    body = msgspec.json.encode(problem)
    return Response(body, status_code=refusal.status, media_type=MEDIA_TYPE, headers=headers)


def _of_routing(request: Request[Any, Any, Any], error: HTTPException) -> RefusalError:
    if error.status_code == 404:
        paths = {
            route.path.rpartition("/")[2]: route.path for route in request.app.routes if "{" not in route.path
        }
        matches = close_matches(request.scope["path"].rstrip("/").rpartition("/")[2][:100], paths)
        hint = f"did you mean {paths[matches[0]]}?" if matches else "/docs lists them."
        return RefusalError(404, f"There is no such route; {hint}")
    if isinstance(error, MethodNotAllowedException):
        return RefusalError(405, f"The route does not take this method; use {' or '.join(_allowed(error))}.")
    return RefusalError(error.status_code, error.detail)


def _allowed(error: MethodNotAllowedException) -> list[str]:
    """`Front` answers HEAD wherever there is a GET."""
    return (error.headers or {})["allow"].replace("GET", "GET, HEAD").split(", ")


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, SettingError):
        return RefusalError(400, str(error))
    log = logging.getLogger("basket")
    if isinstance(error, ModelError):
        log.error("%s", error)
        return RefusalError(503, "The model folder cannot be read or written; the service's log says why.")
    # The error's message is left out, as it may quote a customer's id.
    log.error(
        "A request failed with %s:\n%s",
        type(error).__name__,
        "".join(traceback.format_tb(error.__traceback__)),
    )
    return RefusalError(500, "The service failed; its log says where.")
