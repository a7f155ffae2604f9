"""New to Gymnasium? A whole custom environment: spaces, reset, step, registration and a wrapper."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import FlattenObservation

MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class GridWorld(gymnasium.Env):
    """Walk to the charger. Each step costs 1."""

    def __init__(self, size=5):
        self.size = size
        cell = spaces.Box(0, size - 1, (2,), np.int64)
        self.observation_space = spaces.Dict({"robot": cell, "charger": cell})
        self.action_space = spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)  # seeds self.np_random, the only randomness that an environment should use
        cells = self.np_random.choice(self.size**2, 2, replace=False)
        self.robot, self.charger = np.column_stack(np.divmod(cells, self.size))
        return self.observe(), {}

    def step(self, action):
        self.robot = np.clip(self.robot + MOVES[action], 0, self.size - 1)
        arrived = np.array_equal(self.robot, self.charger)
        return self.observe(), -1.0, arrived, False, {}  # running out of time is the registry's job

    def observe(self):
        return {"robot": self.robot.copy(), "charger": self.charger.copy()}


gymnasium.register("GridWorld-v0", GridWorld, max_episode_steps=50)
check_env(gymnasium.make("GridWorld-v0").unwrapped)

env = FlattenObservation(gymnasium.make("GridWorld-v0"))  # most learners want one vector, not a dictionary
observation, _ = env.reset(seed=3)
print("Shortest way:", np.abs(observation[:2] - observation[2:]).sum())
steps, over = 0, False
while not over:
    towards = observation[:2] - observation[2:]  # the keys are sorted, so the charger comes first
    observation, _, terminated, truncated, _ = env.step(np.argmax(MOVES @ towards))
    steps, over = steps + 1, terminated or truncated
print("Steps taken:", steps)
