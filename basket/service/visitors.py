"""A lookup that names its `visitor`: which arm answers it, and whether the visitor now counts.

A visitor counts from the first lookup that has something to show in either arm. That test is the same for
both arms, which keeps them comparable.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from basket.errors import SettingError
from basket.experiments.state import Experiment
from basket.service.context import RequestContext
from basket.service.replies import Answer

LookUp = Callable[[RequestContext, Any], Answer]


def in_arm(context: RequestContext, asked: Any, look_up: LookUp) -> Answer:
    recorder = context.service.recorder
    state, context.has_visitor = recorder.state.get(), True
    if (experiment := state.running) is None:
        return {"arm": "shown", **look_up(context, asked)}
    assignment = _, _, is_control = state.assign(str(asked.visitor))
    if experiment.using is not None:
        reply, context.exposes = _by_method(context, asked, look_up, experiment, is_control)
    else:
        reply = look_up(context, asked)
        context.exposes = bool(reply["recommendations"])
        if is_control:
            reply = _emptied(reply)
    if context.exposes:
        recorder.expose(assignment, getattr(asked, "customer", None))
    return {"arm": experiment.arm(is_control), **reply}


def _emptied(reply: Any) -> Answer:
    return reply | {"recommendations": [], "fallback": False} | dict.fromkeys(reply.keys() & {"total_price"})


def _by_method(
    context: RequestContext, asked: Any, look_up: LookUp, experiment: Experiment, is_control: bool
) -> tuple[Answer, bool]:
    """A lookup that cannot use both methods is the same in both arms, and exposes nobody."""
    if not (asked.declared.takes_using and _has_methods(context, asked, experiment)):
        return look_up(context, asked), False
    shown, control = experiment.using, experiment.against or asked.using
    own, other = (control, shown) if is_control else (shown, control)
    reply = look_up(context, replace(asked, using=own))
    if reply["recommendations"]:
        return reply, True
    counts = context.lookups, context.fallbacks
    exposes = bool(look_up(context, replace(asked, using=other))["recommendations"])
    context.lookups, context.fallbacks = counts
    return reply, exposes


def _has_methods(context: RequestContext, asked: Any, experiment: Experiment) -> bool:
    try:
        for method in filter(None, (experiment.using, experiment.against, asked.using)):
            context.model.check_method(method, asked.declared.method)
    except SettingError:
        return False
    return True
