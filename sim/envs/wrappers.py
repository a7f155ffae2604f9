"""Reward wrappers, for the simulations and the robot alike. Each takes a single or a vector environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from sim.tasks.task import Array, Info, Reward, Step

SURVIVAL_BONUS = 1.0


class _RewardWrapper(gymnasium.Wrapper[Array, Array, Array, Array], gymnasium.utils.RecordConstructorArgs):
    def __new__(cls, env: Any = None, *arguments: Any, **named: Any) -> Any:
        if isinstance(env, VectorEnv):
            single = super().__new__(cls)
            single.__init__(gymnasium.Env(), *arguments, **named)  # type: ignore[misc]
            return _VectorRewardWrapper(env, single)
        return super().__new__(cls)

    def step(self, action: Array) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, float(self.rewarded(observation, reward, terminated, info)), terminated, truncated, info

    def rewarded(self, observation: Any, reward: Any, terminated: Any, info: Info) -> Any:
        raise NotImplementedError


class _VectorRewardWrapper(VectorWrapper):
    """A step that only restarts a copy earns nothing."""

    def __init__(self, env: VectorEnv[Any, Any, Any], single: _RewardWrapper) -> None:
        super().__init__(env)
        self.single = single
        self._restarts_later = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP) == AutoresetMode.NEXT_STEP
        self._restarting = np.zeros(env.num_envs, bool)

    def reset(self, **settings: Any) -> Any:
        self._restarting[:] = False
        return self.env.reset(**settings)

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        rewards = np.where(self._restarting, 0.0, self.single.rewarded(observations, rewards, terminated, info))
        self._restarting = (terminated | truncated) & self._restarts_later
        return observations, rewards, terminated, truncated, info


class SurvivalBonus(_RewardWrapper):
    """Adds `bonus` to every step that does not terminate the episode.

    The reward of `balance` is mostly negative, so without this a learner finds that falling early pays.
    """

    def __init__(self, env: gymnasium.Env[Array, Array], bonus: float = SURVIVAL_BONUS) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, bonus=bonus)
        super().__init__(env)
        self.bonus = bonus

    def rewarded(self, observation: Any, reward: Any, terminated: Any, info: Info) -> Any:
        return reward + self.bonus * (1 - terminated)


class CustomReward(_RewardWrapper):
    """Replaces the reward by `reward(observation, force)`, the function that `train` also accepts."""

    def __init__(self, env: gymnasium.Env[Array, Array], reward: Reward) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, reward=reward)
        super().__init__(env)
        self.reward = reward

    def rewarded(self, observation: Any, reward: Any, terminated: Any, info: Info) -> Any:
        return self.reward(observation, np.asarray(info["force_applied"], np.float32))
