"""The classic cart-pole task."""

import math
from typing import Any

import numpy as np

from sim.envs.batch import Batch, Mask
from sim.jit import kernel
from sim.model import noise
from sim.model.dynamics import Pendulum, State, rk4
from sim.model.plant import pendulum_of
from sim.model.profile import CartPole
from sim.tasks import task
from sim.tasks.task import Array

X_LIMIT, TILT_LIMIT = 5.0, math.pi / 2
X_START, TILT_START = 1.0, 0.1


def constants_of(profile: CartPole) -> np.ndarray:
    """Mass, moment, inertia, gravity and time step. An array reaches compiled code faster than a tuple."""
    return np.array([*pendulum_of(profile)[:4], profile.dt])


@kernel
def _move(constants: Any, state: State, force: float) -> tuple[State, float, bool]:
    mass, moment, inertia, gravity, dt = constants
    state = rk4(Pendulum(mass, moment, inertia, gravity, 0.0, 0.0, 0.0), state, force, 0.0, dt)
    return state, task.reward(*state), (abs(state[0]) > X_LIMIT) | (abs(state[2]) > TILT_LIMIT)


@kernel
def step_one(
    c: Any, x: float, speed: float, tilt: float, tilt_rate: float, force: float, observation: Array
) -> tuple[State, float, bool, float]:
    force = task.clip(force, task.FORCE_MAX)
    state, reward, over = _move((c[0], c[1], c[2], c[3], c[4]), (x, speed, tilt, tilt_rate), force)
    task.observe(state, observation)
    return state, reward, over, force


@kernel
def _step_all(
    c: Any, states: Any, steps: Any, limit: int, applied: Any, forces: Any,
    observations: Any, rewards: Any, terminated: Any, truncated: Any,
) -> bool:  # fmt: skip
    if not task.all_finite(forces):
        return False
    constants = c[0], c[1], c[2], c[3], c[4]
    x, speed, tilt, tilt_rate = states[0], states[1], states[2], states[3]
    # Separate loops over separate arrays, so that each one vectorises.
    for i in range(len(forces)):
        applied[i] = task.clip(forces[i], task.FORCE_MAX)
        steps[i] += 1
        truncated[i] = steps[i] >= limit
    for i in range(len(forces)):
        state, rewards[i], terminated[i] = _move(constants, (x[i], speed[i], tilt[i], tilt_rate[i]), applied[i])
        x[i], speed[i], tilt[i], tilt_rate[i] = state
    flat = observations.reshape(-1)
    for i in range(len(forces)):
        flat[4 * i] = task.clip(x[i], task.OBSERVATION_MAX[0])
        flat[4 * i + 1] = task.clip(speed[i], task.OBSERVATION_MAX[1])
        flat[4 * i + 2] = task.clip(tilt[i], task.OBSERVATION_MAX[2])
        flat[4 * i + 3] = task.clip(tilt_rate[i], task.OBSERVATION_MAX[3])
    return True


@kernel
def _restart(reach: float, mask: Any, counters: Any, states: Any, steps: Any, applied: Any, observations: Any) -> None:
    for i in range(len(mask)):
        if mask[i]:
            counters[i] += 2
            state = (
                reach * X_START * noise.uniform(counters[i]),
                0.0,
                reach * TILT_START * noise.uniform(counters[i] + 1),
                0.0,
            )
            for k in range(4):
                states[k, i] = observations[i, k] = state[k]
            steps[i] = applied[i] = 0


class Carts(Batch):
    def __init__(self, profile: CartPole, copies: int, max_episode_steps: int, reach: float) -> None:
        super().__init__(copies, max_episode_steps)
        self._constants = constants_of(profile)
        self._reach = float(reach)
        self._states = np.zeros((4, copies))

    def restart(self, mask: Mask, observations: Array) -> None:
        _restart(self._reach, mask, self._counters, self._states, self.steps, self.force, observations)

    def _advance(self, forces: Array, *outputs: Any) -> bool:
        return _step_all(
            self._constants, self._states, self.steps, self.max_episode_steps, self.force, forces, *outputs
        )
