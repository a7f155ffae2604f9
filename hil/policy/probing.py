"""Finding what an environment's wrappers do to observations and actions, by passing samples through them."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common.monitor import Monitor

from sim.errors import InputError
from sim.tasks import task

SAMPLES = 64
REACH = np.array([1.0, 0.7, 0.3, 3.0])  # of the observations that a balancing robot gives
ROUNDING = 1e-3  # of a value's range; float32 leaves far less, and clipping or noise far more

# They change nothing, and would count or film the samples.
_ONLOOKERS = (Monitor, wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.PassiveEnvChecker)


@dataclass(frozen=True)
class Affine:
    """`values @ matrix + offset`."""

    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values @ self.matrix + self.offset)

    @classmethod
    def scaling(cls, factors: np.ndarray) -> Self:
        return cls(np.diag(factors), np.zeros(len(factors)))

    @classmethod
    def through(cls, inputs: np.ndarray, outputs: np.ndarray, what: str) -> Self:
        solution = np.linalg.lstsq(np.column_stack([inputs, np.ones(len(inputs))]), outputs, rcond=None)[0]
        found = cls(solution[:-1], solution[-1])
        if not (np.abs(found(inputs) - outputs) <= ROUNDING * np.ptp(outputs, axis=0) + 1e-6).all():
            raise InputError(
                f"The environment's wrappers do more than scale and shift the {what}, which a policy cannot hold. "
                "If they only add noise or delay for training, pass env= without those wrappers."
            )
        return found


def sample_observations() -> np.ndarray:
    return np.asarray(np.random.default_rng(0).uniform(-1, 1, (SAMPLES, 4)) * REACH, np.float32)


def wrappers_of(env: Any) -> list[Any]:
    """From the outermost inwards."""
    return [env, *wrappers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def probe(env: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the learner sees of `sample_observations`, some actions, and the forces that these become.

    It works on copies of the wrappers around a stand-in, so nothing moves and no statistics change.
    """
    observations, forces, space = sample_observations(), [], env.action_space
    actions = np.random.default_rng(1).uniform(space.low, space.high, (SAMPLES, 1)).astype(np.float32)

    def step(action: Any) -> task.Step:
        forces.append([task.force_of(action)])
        return observations[len(forces) - 1].copy(), 0.0, False, False, dict(info)

    info = task.step_info((0.0, 0.0, 0.0, 0.0), 0.0, 0) | {"duty": 0, "cause": "", "ticks": 1, "driver": "host"}
    inner = copy.copy(env.unwrapped)
    inner.step, inner.reset = step, lambda **_: (observations[-1].copy(), dict(info))
    for wrapper in reversed(wrappers_of(env)):
        if not isinstance(wrapper, _ONLOOKERS):
            outer = copy.copy(wrapper)
            outer.env, outer.update_running_mean = inner, False
            inner = outer
    inner.reset()
    seen = [inner.step(action.copy())[0] for action in actions]
    if len(forces) != SAMPLES:
        raise InputError("The environment's wrappers repeat or skip actions, and a policy acts on every step.")
    return np.array(seen), actions, np.array(forces)
