"""The simulations as Gymnasium vector environments."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.envs.backends import make_batch
from sim.envs.options import ResetOptions
from sim.envs.single import cart_pole
from sim.model.profile_file import ProfileLike, load_profile
from sim.model.randomise import Spread
from sim.tasks import task
from sim.tasks.task import Array, Info


class BalanceVectorEnv(VectorEnv[Array, Array, np.ndarray]):
    """Copies of any profile's simulation. One that has ended restarts on the next step.

    The options of `reset` are those of the single environment, and hold for every episode until the next `reset`.
    """

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        robot: ProfileLike = "reference",
        max_episode_steps: int = task.EPISODE_STEPS,
        spread: Spread = Spread(),
    ) -> None:
        self.robot, self.max_episode_steps = load_profile(robot), max_episode_steps
        self._batch = make_batch(self.robot, num_envs, max_episode_steps, spread)
        self.num_envs = num_envs
        self.single_observation_space = task.observation_space()
        self.single_action_space = task.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended: np.ndarray | None = None
        self._present: Info = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        asked = ResetOptions.of(options, self.robot)
        super().reset(seed=seed)
        self._batch.max_episode_steps, self._batch.goal = asked.steps or self.max_episode_steps, asked.goal
        observations = self._batch.reset(self.np_random)
        self._ended = np.zeros(self.num_envs, bool)
        info = self._batch.info(observations)
        everywhere = np.broadcast_to(True, self.num_envs)
        self._present = {f"_{key}": everywhere for key in info}  # Gymnasium's masks of who has each key
        return observations, info | self._present

    def step(self, actions: Array) -> tuple[Array, np.ndarray, np.ndarray, np.ndarray, Info]:
        if (ended := self._ended) is None:
            raise task.no_episode()
        observations, rewards, terminated, truncated = self._batch.step(actions)
        if np.count_nonzero(ended):
            self._batch.restart(ended, observations)
            rewards[ended] = terminated[ended] = truncated[ended] = False
        self._ended = terminated | truncated
        return observations, rewards, terminated, truncated, self._batch.info(observations) | self._present


def cart_pole_vector_env(
    num_envs: int = 1,
    max_episode_steps: int = task.EPISODE_STEPS,
    dt: float = 0.02,
    g: float = 9.81,
    M: float = 1.0,
    m: float = 0.1,
    l: float = 0.5,
) -> BalanceVectorEnv:
    """Takes the arguments of TwoWheeledInvertedPendulumEnv."""
    return BalanceVectorEnv(num_envs, cart_pole(dt, g, M, m, l), max_episode_steps)
