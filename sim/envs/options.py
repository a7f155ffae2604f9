"""What a user may ask of an episode: the options of `reset`, and the limit given to `gymnasium.make`."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

import gymnasium

from sim.errors import InputError
from sim.model.profile import Profile, RobotProfile
from sim.model.regulator import PLANAR, YAW
from sim.tasks.signals import OBSERVABLE
from sim.tasks.task import GOAL_MAX_M, Task


@dataclass(frozen=True)
class ResetOptions:
    """None leaves the choice to the environment."""

    steps: int | None = None
    goal: float | None = None  # m ahead
    settle_s: float | None = None  # the longest wait for calm; a simulation starts calm
    start: dict[str, float] = field(default_factory=dict)  # true values by the signal's name, with x from home

    @classmethod
    def of(cls, options: Mapping[str, Any] | None, profile: Profile, task: Task) -> Self:
        if not options:
            return cls()
        given = dict(options)
        known = ("goal", "steps", "settle_s", "start") if isinstance(profile, RobotProfile) else ("steps", "start")
        for name in given:
            if name not in known:
                raise InputError(f"reset has no option {name!r}. Its options here are: {', '.join(known)}.")
        steps = given.get("steps")
        if steps is not None and not (isinstance(steps, Integral) and int(steps) >= 1):
            raise InputError(f"The option steps is {steps!r}. It must be a whole number, at least 1.")
        return cls(
            None if steps is None else int(steps),
            _number(given, "goal", -GOAL_MAX_M, GOAL_MAX_M, f"Keep it within {GOAL_MAX_M} m."),
            _number(given, "settle_s", 0, math.inf, "Give 0 or more seconds."),
            _start(given.get("start") or {}, PLANAR + ("y", *YAW) * task.steers),
        )


def _start(given: Any, known: tuple[str, ...]) -> dict[str, float]:
    if not isinstance(given, Mapping) or given.keys() - set(known):
        raise InputError(f"The option start is {given!r}. Give a dictionary with any of {', '.join(known)}.")
    bounds = {name: OBSERVABLE[name].bound for name in given}
    values = {name: _number(given, name, -most, most, f"Keep it within {most:g}.") for name, most in bounds.items()}
    return {name: value for name, value in values.items() if value is not None}


def _number(given: Mapping[str, Any], name: str, low: float, high: float, advice: str) -> float | None:
    if (value := given.get(name)) is None:
        return None
    try:
        if low <= float(value) <= high:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"The option {name} is {value!r}. {advice}")


def limit_given_to_make(env: object) -> int | None:
    """The `max_episode_steps` of the `gymnasium.make` call that is constructing `env`, if there is one.

    `make` keeps that argument for a TimeLimit wrapper, and tells the environment nothing. The limit cannot
    be left to the wrapper: a robot must hand over to hold on its last step, and `reset` may set another length.
    """
    frame = inspect.currentframe()
    frame = frame.f_back if frame else None
    while frame and frame.f_locals.get("self") is env:
        frame = frame.f_back
    if frame is None or frame.f_code is not gymnasium.make.__code__:
        return None
    limit: int | None = frame.f_locals["max_episode_steps"]
    return None if limit == -1 else limit  # -1 asks for no wrapper
