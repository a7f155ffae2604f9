"""The task `balance`: go to a goal up to 0.3 m away, and stand still there. The firmware keeps the heading."""

from typing import Any

import numpy as np

from sim.jit import kernel
from sim.tasks.task import GOAL_MAX_M, Commands, Task


@kernel
def balance_reward(x: Any, speed: Any, tilt: Any, tilt_rate: Any) -> Any:
    """For numbers or arrays."""
    cost = 0.1 * x * x + 0.1 * speed * speed + tilt * tilt + 0.1 * tilt_rate * tilt_rate
    return 0.5 * ((np.abs(tilt) < 0.05) & (np.abs(x) < 0.1)) - cost


def _reward(s: Any) -> Any:
    return balance_reward(s.x, s.x_dot, s.theta, s.theta_dot)


BALANCE = Task(
    "balance",
    observe=("x", "x_dot", "theta", "theta_dot"),
    steers=False,
    reward=_reward,
    commands=Commands(goal_m=GOAL_MAX_M),
)
