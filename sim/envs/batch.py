"""What every batch stepper has in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.errors import InputError
from sim.tasks.task import Array, step_info

Mask = NDArray[np.bool_]
MAX_COPIES = 1_000_000


class Batch(ABC):
    """Copies never restart by themselves: adapters differ in when that happens."""

    def __init__(self, copies: int, max_episode_steps: int) -> None:
        if not 1 <= copies <= MAX_COPIES:
            raise InputError(f"Cannot simulate {copies} copies. Ask for 1 to {MAX_COPIES:,}.")
        if max_episode_steps < 1:
            raise InputError(f"max_episode_steps is {max_episode_steps}. It must be at least 1.")
        self.copies = copies
        self.max_episode_steps = max_episode_steps
        self.goal: float | None = None  # m ahead, for the episodes of a robot that begin from now on; else drawn
        self.steps = np.zeros(copies, np.int64)
        self.force = np.zeros(copies, np.float32)  # as applied, after the limits
        self._counters = np.zeros(copies, np.int64)

    def reset(self, rng: np.random.Generator, period: int | None = None) -> Array:
        """Start every copy. Copies `period` apart meet the same luck, for fair comparisons."""
        self._counters[:] = np.resize(rng.integers(2**62, size=period or self.copies), self.copies)
        observations = np.empty((self.copies, 4), np.float32)
        self.restart(np.ones(self.copies, np.bool_), observations)
        return observations

    def step(self, actions: Any) -> tuple[Array, NDArray[np.float64], Mask, Mask]:
        """Observations, rewards, terminated and truncated."""
        forces = np.ascontiguousarray(actions, np.float32).ravel()
        count = self.copies
        outputs = (
            np.empty((count, 4), np.float32),
            np.empty(count),
            np.empty(count, bool),
            np.empty(count, bool),
        )
        if len(forces) != count or not self._advance(forces, *outputs):
            raise InputError(f"The actions must be {count} finite forces in newtons, one for each copy.")
        return outputs

    def info(self, observations: Array) -> dict[str, Any]:
        """The info keys, each as an array over the copies."""
        state: Any = observations.T
        force: Any = self.force.copy()
        steps: Any = self.steps.copy()
        return step_info(state, force, steps)

    @property
    def output(self) -> NDArray[Any]:
        """What last reached the motors: the force, or where there is one, the duty."""
        return self.force

    @abstractmethod
    def restart(self, mask: Mask, observations: Array) -> None:
        """Begin a new episode in the masked copies, and overwrite their observations."""

    @abstractmethod
    def _advance(
        self,
        forces: Array,
        observations: Array,
        rewards: NDArray[np.float64],
        terminated: Mask,
        truncated: Mask,
    ) -> bool:
        """Fill the outputs, or change nothing and return False if a force is not finite."""
