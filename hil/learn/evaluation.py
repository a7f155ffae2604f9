"""Scoring a controller in simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.envs.backends import Batch, make_batch
from sim.errors import InputError
from sim.model.profile_file import ProfileLike, load_profile
from sim.model.randomise import Spread
from sim.tasks.task import EPISODE_STEPS, Array, Controller, Reward

EPISODES = 1000
EPISODES_MAX = 10_000_000
_CHUNK = 2000

Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done


def no_progress(stage: str, share: float) -> None:
    pass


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
    controller: Controller,
    robot: ProfileLike,
    episodes: int = EPISODES,
    *,
    seed: int = 0,
    reward: Reward | None = None,
    spread: Spread = Spread(),
    progress: Progress = no_progress,
) -> Episodes:
    """Run `controller`, which must take a batch of observations, on robots drawn about the profile."""
    if not 1 <= episodes <= EPISODES_MAX:
        raise InputError(f"Cannot run {episodes} episodes. Ask for 1 to {EPISODES_MAX:,}.")
    profile, rng = load_profile(robot), np.random.default_rng(seed)
    parts = []
    for done in range(0, episodes, _CHUNK):
        progress("Evaluating", done / episodes)
        batch = make_batch(profile, min(episodes - done, _CHUNK), EPISODE_STEPS, spread)
        parts.append(roll_out(batch, batch.reset(rng), controller, reward))
    progress("Evaluating", 1)
    return Episodes.joined(parts)


def roll_out(batch: Batch, observations: Array, controller: Controller, reward: Reward | None) -> Episodes:
    """One episode in each copy of a batch that has just been reset."""
    returns, jitter, steps = np.zeros(batch.copies), np.zeros(batch.copies), np.zeros(batch.copies, np.int64)
    alive, output = np.ones(batch.copies, bool), np.zeros(batch.copies)
    for _ in range(batch.max_episode_steps):
        observations, rewards, terminated, _ = batch.step(controller(observations))
        returns += rewards_of(reward, observations, batch.force, rewards) * alive
        jitter += np.abs(batch.output - output) * alive
        output[:] = batch.output
        steps += alive
        if np.count_nonzero(terminated):
            alive &= ~terminated
            batch.restart(terminated, observations)
    return Episodes(returns, steps, alive, jitter / steps)


def rewards_of(reward: Reward | None, observations: Array, forces: Array, standard: Any) -> NDArray[np.float64]:
    """The user's rewards for a batch, or else the task's own."""
    if reward is None:
        return np.asarray(standard)
    rewards = np.asarray(reward(observations, forces), np.float64)
    if rewards.shape != forces.shape or not np.isfinite(rewards).all():
        raise InputError(
            f"The reward function must give one finite number for each of {forces.size} observations, and gave "
            f"shape {rewards.shape}. Index with observation[..., 0], and use numpy's functions."
        )
    return rewards
