"""Reward wrappers, for the simulations and the robot alike."""

import gymnasium
import numpy as np

from sim.tasks.task import Array, Reward, Step

SURVIVAL_BONUS = 1.0


class SurvivalBonus(gymnasium.Wrapper[Array, Array, Array, Array], gymnasium.utils.RecordConstructorArgs):
    """Adds `bonus` to every step that does not terminate the episode.

    The task's reward is mostly negative, so without this a learner finds that falling early pays.
    """

    def __init__(self, env: gymnasium.Env[Array, Array], bonus: float = SURVIVAL_BONUS) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, bonus=bonus)
        super().__init__(env)
        self.bonus = bonus

    def step(self, action: Array) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, float(reward) + self.bonus * (not terminated), terminated, truncated, info


class CustomReward(gymnasium.Wrapper[Array, Array, Array, Array], gymnasium.utils.RecordConstructorArgs):
    """Replaces the reward by `reward(observation, force)`, the function that `train` also accepts."""

    def __init__(self, env: gymnasium.Env[Array, Array], reward: Reward) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, reward=reward)
        super().__init__(env)
        self.reward = reward

    def step(self, action: Array) -> Step:
        observation, _, terminated, truncated, info = self.env.step(action)
        reward = self.reward(observation, np.asarray(info["force_applied"], np.float32))
        return observation, float(reward), terminated, truncated, info
