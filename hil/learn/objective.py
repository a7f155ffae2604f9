"""What training maximises: the reward, corrected so that ending early never pays, without a jittery duty."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hil.learn.evaluation import Episodes, rewards_of, roll_out
from sim.envs.backends import make_batch
from sim.envs.wrappers import SURVIVAL_BONUS
from sim.model.profile import Profile, RobotProfile
from sim.model.randomise import Spread
from sim.model.regulator import lqr
from sim.tasks.task import Array, Controller, Reward

STEPS = 250  # of a training episode: the way to the goal, and a while there
CART_START = 1.35  # wider than the task's, whose hardest starts are otherwise too rare to be learned
MARGIN = 0.85  # of the envelope, since the best policy goes right up to the edge that it is trained within
JITTER_ALLOWED = 1.3  # times the LQR's


class Objective:
    """Rewards in units of the survival bonus, so that one set of hyperparameters suits any reward."""

    def __init__(self, profile: Profile, spread: Spread, reward: Reward | None, rng: np.random.Generator) -> None:
        if isinstance(profile, RobotProfile):
            profile = profile.changed({"limits.envelope_share": MARGIN * profile.limits.envelope_share}, clip=True)
        self.profile, self.spread, self.reward = profile, replace(spread, cart_start=CART_START), reward
        self._offset, self._unit = SURVIVAL_BONUS, 1.0
        regulator, seen = lqr(profile), []

        def watched(observations: Array) -> Array:
            seen.append(observations)
            return regulator(observations)

        jitter = self._run(watched, 128, 128, rng).jitter.mean()
        self._jitter_max = JITTER_ALLOWED * jitter if isinstance(profile, RobotProfile) else np.inf
        if reward:
            states = np.concatenate(seen)
            worst, best = np.quantile(rewards_of(reward, states, regulator(states)[:, 0], None), [0.01, 0.99])
            self._unit = max(best - worst, 1e-9) / 0.6
            self._offset = self._unit - worst

    def shaped(self, rewards: NDArray[np.float64], steps: NDArray[np.int64] | int = 1) -> NDArray[np.float64]:
        return (rewards + self._offset * steps) / self._unit

    def scores(self, controller: Controller, candidates: int, episodes: int, rng: np.random.Generator) -> np.ndarray:
        """One score for each candidate. The controller sees them in blocks of `episodes`, each with the same luck."""
        run = self._run(controller, candidates * episodes, episodes, rng)
        totals = self.shaped(run.returns, run.steps)
        excess = np.maximum(run.jitter.reshape(candidates, -1).mean(1) / self._jitter_max - 1, 0)
        return np.asarray(totals.reshape(candidates, -1).mean(1) - STEPS * 0.2 * excess)

    def _run(self, controller: Controller, copies: int, period: int, rng: np.random.Generator) -> Episodes:
        batch = make_batch(self.profile, copies, STEPS, self.spread)
        return roll_out(batch, batch.reset(rng, period), controller, self.reward)
