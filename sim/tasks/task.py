"""The task, which is the same in simulation and on the robot: spaces, reward and info."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from sim.errors import InputError, RobotError
from sim.jit import kernel
from sim.model.dynamics import State

FORCE_MAX = 10.0  # N
OBSERVATION_MAX = (5.0, 5.0, math.pi, 10.0)
EPISODE_STEPS = 500
GOAL_RANGE_M = 0.3
STATE_NAMES = ("x", "x_dot", "theta", "theta_dot")

Array = NDArray[np.float32]
Info = dict[str, Any]
Step = tuple[Array, float, bool, bool, Info]
Controller = Callable[[Array], Array]  # one observation or a batch of them, to forces
Reward = Callable[[Array, Array], Any]  # observations (..., 4) and applied forces (...), to rewards (...)


def observation_space() -> "Box[np.float32]":
    high = np.array(OBSERVATION_MAX, np.float32)
    return Box(-high, high, dtype=np.float32)


def action_space() -> "Box[np.float32]":
    return Box(-FORCE_MAX, FORCE_MAX, (1,), np.float32)


@kernel
def reward(x: Any, speed: Any, tilt: Any, tilt_rate: Any) -> Any:
    """For numbers or arrays."""
    cost = 0.1 * x * x + 0.1 * speed * speed + tilt * tilt + 0.1 * tilt_rate * tilt_rate
    return 0.5 * ((np.abs(tilt) < 0.05) & (np.abs(x) < 0.1)) - cost


@kernel
def clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@kernel
def observe(state: State, out: Array) -> None:
    for i in range(4):
        out[i] = clip(state[i], OBSERVATION_MAX[i])


def force_of(action: Any) -> float:
    """The one finite number in an action."""
    try:
        force = float(action.item() if type(action) is np.ndarray else np.asarray(action).item())
    except (TypeError, ValueError):
        force = math.nan
    if not math.isfinite(force):
        raise InputError(f"The action is {action!r}. It must be one finite force in newtons, such as [2.5].")
    return force


def step_info(state: State, force: float, step: int) -> Info:
    x, speed, tilt, tilt_rate = state
    return {
        "x": x,
        "x_dot": speed,
        "theta": tilt,
        "theta_dot": tilt_rate,
        "force_applied": force,
        "episode_step": step,
    }


def no_episode() -> RobotError:
    return RobotError("No episode is running: it has ended or not begun. Call reset() before step().")


@kernel
def all_finite(values: Array) -> bool:
    bad = 0
    for i in range(len(values)):
        bad += not abs(values[i]) < np.inf
    return bad == 0
