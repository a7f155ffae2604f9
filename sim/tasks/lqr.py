"""A task's LQR: the classical baseline, and where training starts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.model.limits import force_bound
from sim.model.profile import Profile, RobotProfile
from sim.model.profile_file import ProfileLike, load_profile
from sim.model.regulator import PLANAR, YAW, Matrix, optimal_gains
from sim.tasks.loading import TaskLike, load_task
from sim.tasks.task import Array, Task

COMMAND_OF = {"x_dot": "speed_command", "turn_rate": "turn_command"}


@dataclass(frozen=True)
class LQR:
    """A controller: `action = gains @ observation`, clipped. It takes one observation, or a batch."""

    gains: Matrix
    robot: Profile
    task: Task

    def __call__(self, observation: Any) -> Array:
        most = self.task.action_max
        return np.asarray(np.clip(np.asarray(observation) @ self.gains.T, -most, most), np.float32)


def lqr(robot: ProfileLike, Q: Any = None, R: Any = None, *, task: TaskLike = "balance") -> LQR:
    """A regulator for the profile, at its step rate.

    `Q` weighs the states that the task observes, in its order, and `R` the force in newtons, or each wheel's.
    """
    profile, task = load_profile(robot), load_task(task)
    task.check_fits(profile)
    if missing := [name for name in essential_states(task) if name not in task.observe]:
        raise InputError(f"An LQR needs {' and '.join(missing)}, which the task {task.name!r} does not observe.")
    states = [name for name in task.observe if name in PLANAR + YAW * task.steers]
    on_states = optimal_gains(profile, states, task.steers, Q, R) / newtons_per_action(profile, task)
    gains = np.zeros((task.outputs, len(task.observe)))
    for name, column in zip(states, on_states.T, strict=True):
        gains[:, task.observe.index(name)] = column
        if COMMAND_OF.get(name) in task.observe:
            gains[:, task.observe.index(COMMAND_OF[name])] = -column
    return LQR(gains, profile, task)


def essential_states(task: Task) -> tuple[str, ...]:
    return PLANAR[1:] + YAW[1:] * task.steers


def newtons_per_action(profile: Profile, task: Task) -> float:
    """An action of one on both wheels is the largest force that this robot gets."""
    return force_bound(profile, steers=True) / 2 if task.steers and isinstance(profile, RobotProfile) else 1.0
