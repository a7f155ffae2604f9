"""Your own learner, all the way: a frame-stacked PPO is trained, converted, fine-tuned and stored on the board."""

import numpy as np
from gymnasium.wrappers import RescaleAction
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import hil
import sim
from hil.learn import finetune

ROBOT, PORT = sim.load_profile("reference"), "mock://?worn=1"


def for_learning():
    return RescaleAction(sim.SurvivalBonus(sim.BalanceEnv(ROBOT), bonus=2), np.float32(-1), np.float32(1))


copies = VecNormalize(VecFrameStack(make_vec_env(for_learning, n_envs=32, seed=0), n_stack=3), norm_obs=False)
network = {"net_arch": {"pi": [16, 16], "vf": [64, 64]}, "log_std_init": -2}  # only `pi` must fit the chip
schedule = {"n_steps": 64, "batch_size": 512, "n_epochs": 5, "learning_rate": lambda left: 0.01 * left}
model = PPO("MlpPolicy", copies, policy_kwargs=network, seed=0, **schedule).learn(300_000)
policy = hil.Policy.from_sb3(model)  # the stack becomes its memory

with hil.RobotEnv(PORT, ROBOT) as robot:
    result = finetune(policy, robot)
print(f"Return on the robot before fine-tuning: {result.summary['return_before']:.1f}")
print(f"Return after: {result.summary['return_after']:.1f}")
result.policy.save("stacked.npz")

error_n = hil.deploy(result.policy, PORT, ROBOT)["largest_error_n"]
print(f"Largest error on the board, in percent of full force: {100 * error_n / policy.task.action_max:.2f}")
