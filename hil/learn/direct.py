"""Fine-tuning by running Stable-Baselines3's PPO directly on the robot."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformAction, TransformObservation
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

from hil.learn.evaluation import Progress
from hil.learn.sb3 import EachRollout, network_of, ppo_from, scale_of
from hil.policy.network import Network
from hil.robot.env import RobotEnv
from sim.envs.wrappers import CustomReward, SurvivalBonus
from sim.errors import RobotError
from sim.tasks.task import FORCE_MAX, Reward

ROLLOUT = 256
NOISE = 0.05  # of the largest force; PPO's own default is twenty times that


def direct_model(network: Network, env: RobotEnv, reward: Reward | None, seed: int) -> PPO:
    scale = scale_of(env.robot)
    task: gymnasium.Env[Any, Any] = SurvivalBonus(CustomReward(env, reward) if reward else env)
    task = TransformObservation(task, lambda seen: seen / scale, Box(-np.inf, np.inf, (4,), np.float32))
    task = TransformAction(task, lambda action: action * FORCE_MAX, Box(-1, 1, (1,), np.float32))
    set_random_seed(seed)  # PPO's own `seed` would also seed the first reset, which restarts a mock
    model = ppo_from(network, task, scale, NOISE, n_steps=ROLLOUT, gamma=0.98, learning_rate=2e-4, target_kl=0.03)
    model.predict(np.zeros(4))  # nothing slow may first happen while the motors are live
    return model


def learn_directly(
    network: Network, env: RobotEnv, seconds: float, reward: Reward | None, seed: int, progress: Progress
) -> Network:
    steps = int(seconds / env.robot.dt) // ROLLOUT * ROLLOUT
    model = direct_model(network, env, reward, seed)
    try:
        model.learn(steps, EachRollout(lambda: progress("PPO on the robot", model.num_timesteps / steps)))
    except RobotError:
        # What it has learned is kept, and the trial meets the same fault and reports it.
        if model.num_timesteps < ROLLOUT:
            raise
    progress("PPO on the robot", 1)
    return network_of(model, scale_of(env.robot))
