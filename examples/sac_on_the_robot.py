"""SAC from nothing, on the robot. It updates between episodes, while the robot holds itself up."""

import numpy as np
from stable_baselines3 import SAC
from stable_baselines3.common.monitor import Monitor

import hil
import sim

with hil.RobotEnv("mock://", "reference", max_episode_steps=100) as robot:
    env = Monitor(sim.SurvivalBonus(robot))
    model = SAC(
        "MlpPolicy",
        env,
        train_freq=(1, "episode"),
        gradient_steps=-1,  # as many as the episode had steps
        learning_rate=3e-3,
        batch_size=128,
        gamma=0.95,
        tau=0.02,
        policy_kwargs={"net_arch": [32, 32]},
        seed=0,
    )
    model.learn(4000)

lengths = env.get_episode_lengths()
print(f"Steps survived at first, of 100: {np.mean(lengths[:10]):.0f}")
print(f"Steps survived at last, of 100: {np.mean(lengths[-10:]):.0f}")
print(f"Falls: {robot.falls}")
