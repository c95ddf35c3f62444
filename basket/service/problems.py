"""Every error as an RFC 9457 problem document."""

import logging
import traceback
from http import HTTPStatus

import msgspec

from basket.errors import ModelError, SettingError
from basket.service.cache import Reply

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

    def __init__(self, status: int, detail: str, parameter: str | None = None, allow: str = "") -> None:
        super().__init__(detail)
        self.status, self.detail, self.parameter, self.allow = status, detail, parameter, allow


def problem_reply(error: Exception) -> Reply:
    refusal = _as_refusal(error)
    headers = [("content-type", MEDIA_TYPE)]
    if refusal.allow:
        headers.append(("allow", refusal.allow))
    if refusal.status == 401:
        headers.append(("www-authenticate", "Bearer"))
    title = HTTPStatus(refusal.status).phrase
    problem = Problem("about:blank", title, refusal.status, refusal.detail, refusal.parameter)
    return Reply(refusal.status, headers, msgspec.json.encode(problem))


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, SettingError):
        return RefusalError(400, str(error))
    log = logging.getLogger("basket")
    if isinstance(error, ModelError):
        log.error("%s", error)
        return RefusalError(
            503, "The model folder or the event store cannot be used; the service's log says why."
        )
    # The error's message is left out, as it may quote a customer's id.
    log.error(
        "A request failed with %s:\n%s",
        type(error).__name__,
        "".join(traceback.format_tb(error.__traceback__)),
    )
    return RefusalError(500, "The service failed; its log says where.")
