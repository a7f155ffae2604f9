"""Stable-Baselines3 by hand: check the environment, train, save, load, and move to the robot."""

import numpy as np
from gymnasium.wrappers import RescaleAction
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import hil
import sim

ROBOT, PORT = "reference", "mock://"


def for_learning(env):
    """The bonus makes staying up pay, and learners expect actions of about +-1."""
    return RescaleAction(sim.SurvivalBonus(env), np.float32(-1), np.float32(1))


def steps_survived(model, env):
    env.reset(seed=0)
    _, lengths = evaluate_policy(model, Monitor(for_learning(env)), 20, return_episode_rewards=True)
    return np.mean(lengths)


check_env(for_learning(sim.BalanceEnv(ROBOT)))

copies = make_vec_env(lambda: for_learning(sim.BalanceEnv(ROBOT)), n_envs=16, seed=0)
network = {"net_arch": [16, 16], "log_std_init": -2}  # small enough for `hil deploy`, and gentle at first
model = PPO(
    "MlpPolicy",
    copies,
    n_steps=128,
    batch_size=256,
    learning_rate=lambda left: 6e-3 * left,
    policy_kwargs=network,
    seed=0,
)
model.learn(250_000)
model.save("ppo.zip")
model = PPO.load("ppo.zip")  # this runs pickled code, so load only your own files

with sim.BalanceEnv(ROBOT) as env:
    print(f"Steps survived in simulation, of 500: {steps_survived(model, env):.0f}")
with hil.RobotEnv(PORT, ROBOT) as env:  # the one line that changes
    print(f"Steps survived on the robot, of 500: {steps_survived(model, env):.0f}")

hil.Policy.from_sb3(model, ROBOT).save("ppo.npz")
print("Next: hil run ppo.npz")
