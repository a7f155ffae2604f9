"""Unmodified PPO and SAC, 5,000 steps each on the real-time pty. Arguments: which of them (both)."""

import time

import gymnasium
import numpy as np
import stable_baselines3

import hil
import sim
from benchmarks import FRESH, mock_process, row


class Counting(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.on_time = []

    def step(self, action):
        result = self.env.step(action)
        self.on_time.append(result[4]["ticks"] == 1 and result[4]["driver"] == "host")
        return result


def main(*names):
    row("Learner", "Steps", "One tick under its control", "Falls", "Requests for help after the first", "Minutes")
    for name in names or ("PPO", "SAC"):
        said, begun = [], time.monotonic()
        with (
            mock_process("--mismatch=0.2", f"--seed={FRESH}") as (port, mock),
            hil.RobotEnv(port, "reference", say=said.append) as robot,
        ):
            env = Counting(sim.SurvivalBonus(robot))
            getattr(stable_baselines3, name)("MlpPolicy", env, seed=FRESH).learn(5000)
            requests = said[said.index("Let go.") + 1 :]
        minutes = (time.monotonic() - begun) / 60
        row(name, len(env.on_time), f"{np.mean(env.on_time):.1%}", mock["falls"], len(requests), f"{minutes:.0f}")
