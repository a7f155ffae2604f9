"""Scoring a controller in simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.learn.controllers import as_controller, forget, takes_batches, task_of
from hil.progress import Progress, no_progress
from sim.envs.backends import simulate
from sim.envs.batch import Batch
from sim.envs.table import ROW
from sim.errors import InputError
from sim.model.profile_file import ProfileLike, load_profile
from sim.model.randomise import Spread
from sim.tasks.loading import TaskLike
from sim.tasks.task import EPISODE_STEPS, Array, Controller, Reward

EPISODES = 1000
EPISODES_MAX = 10_000_000
_CHUNK = 2000


@dataclass(frozen=True)
class Episodes:
    """One entry for each episode."""

    returns: NDArray[np.float64]
    steps: NDArray[np.int64]
    survived: NDArray[np.bool_]
    jitter: NDArray[np.float64]  # mean change of duty from step to step; of force on the cart-pole

    @property
    def mean_return(self) -> float:
        return float(self.returns.mean())

    @property
    def survival(self) -> float:
        return float(self.survived.mean())

    def summary(self) -> dict[str, Any]:
        return {
            "episodes": len(self.returns),
            "mean_return": self.mean_return,
            "survival": self.survival,
            "jitter": float(self.jitter.mean()),
        }

    @classmethod
    def joined(cls, parts: list["Episodes"]) -> "Episodes":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def evaluate(
    controller: Any,
    robot: ProfileLike,
    episodes: int = EPISODES,
    *,
    task: TaskLike | None = None,
    seed: int = 0,
    reward: Reward | None = None,
    spread: Spread = Spread(),
    progress: Progress = no_progress,
) -> Episodes:
    """Run a controller on robots drawn about the profile. With the same seed, every controller meets the same ones.

    A plain function gets one observation at a time, and one episode after another, so it may have a memory.
    """
    if not 1 <= episodes <= EPISODES_MAX:
        raise InputError(f"Cannot run {episodes} episodes. Ask for 1 to {EPISODES_MAX:,}.")
    profile, task, rng = load_profile(robot), task_of(controller, task).with_reward(reward), np.random.default_rng(seed)
    controller, parts = as_controller(controller, task), []
    for done in range(0, episodes, _CHUNK):
        progress("Evaluating", done / episodes)
        count = min(episodes - done, _CHUNK)
        if takes_batches(controller):
            batch = simulate(profile, task, count, EPISODE_STEPS, spread)
            parts.append(roll_out(batch, batch.reset(rng), controller))
            continue
        batch = simulate(profile, task, 1, EPISODE_STEPS, spread)
        batch.backend.seed(rng)
        for number in range(done, done + count):
            progress("Evaluating", number / episodes)
            parts.append(_one_episode(batch, batch.begin(rng)[0], controller))
    forget(controller)
    progress("Evaluating", 1)
    return Episodes.joined(parts)


def roll_out(batch: Batch, observations: Array, controller: Controller) -> Episodes:
    """One episode in each copy of a batch that has just been reset."""
    returns, jitter, steps = np.zeros(batch.copies), np.zeros(batch.copies), np.zeros(batch.copies, np.int64)
    alive = np.ones(batch.copies, bool)
    forget(controller)
    for _ in range(batch.max_episode_steps):
        observations = batch.step(controller(observations))
        returns += batch.table[ROW.reward] * alive
        jitter += batch.signals.jitter * alive
        steps += alive
        if np.count_nonzero(terminated := batch.terminated):
            alive &= ~terminated
            batch.restart(terminated, observations)
    return Episodes(returns, steps, alive, jitter / steps)


def _one_episode(batch: Batch, observation: Array, controller: Controller) -> Episodes:
    """As `roll_out` for a batch of one, without the cost of its arrays, and with no call after the end."""
    values, total, jitter = batch.first, 0.0, 0.0
    forget(controller)
    while not values[ROW.cause] and values[ROW.step] < values[ROW.last_step]:
        observation = batch.step_one(controller(observation))[0]
        total, jitter = total + values[ROW.reward], jitter + values[ROW.jitter]
    steps = batch.signals.step
    return Episodes(np.array([total]), steps.astype(np.int64), ~batch.terminated, jitter / steps)
