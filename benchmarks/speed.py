"""Us beside our peers, in one run on one thread. Leave the computer idle. Argument: minutes of latency (10)."""

import time
import timeit

import gymnasium
import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv, CartPoleVectorEnv
from stable_baselines3 import PPO

import hil
import sim
from benchmarks import FRESH, latency, row
from hil.learn import evaluate
from sim import task
from tests.helpers import ROBOTS, command, connect


class PlainCartPole(gymnasium.Env):
    """The task as a tutorial would write it, in numpy."""

    observation_space, action_space = task.observation_space(), task.action_space()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = self.np_random.uniform(-1, 1, 4) * (1, 0, 0.1, 0), 0
        return self.state.astype(np.float32), {}

    def step(self, action):
        def slope(state):
            _, speed, tilt, rate = state
            sin, cos = np.sin(tilt), np.cos(tilt)
            pitch = (9.81 * sin - cos * (force + 0.05 * rate**2 * sin) / 1.1) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
            return np.array([speed, (force + 0.05 * (rate**2 * sin - pitch * cos)) / 1.1, rate, pitch])

        force = float(np.clip(action[0], -10, 10))
        k1 = slope(self.state)
        k2 = slope(self.state + 0.01 * k1)
        k3 = slope(self.state + 0.01 * k2)
        x, speed, tilt, rate = self.state = self.state + (k1 + 2 * k2 + 2 * k3 + slope(self.state + 0.02 * k3)) / 300
        self.steps += 1
        reward = 0.5 * (abs(tilt) < 0.05 and abs(x) < 0.1) - (0.1 * x**2 + 0.1 * speed**2 + tilt**2 + 0.1 * rate**2)
        observation = np.clip(self.state, self.observation_space.low, self.observation_space.high).astype(np.float32)
        return observation, reward, bool(abs(x) > 5 or abs(tilt) > np.pi / 2), self.steps >= 500, {}


def step_seconds(env, steps):
    """The best of five runs of random actions, resets included."""
    env.action_space.seed(0)
    actions, single = [env.action_space.sample() for _ in range(steps)], isinstance(env, gymnasium.Env)

    def run():
        for action in actions:
            result = env.step(action)
            if single and (result[2] or result[3]):
                env.reset()

    env.reset(seed=0)
    return min(timeit.repeat(run, number=1, repeat=5)) / steps


def training():
    begun = time.perf_counter()
    model = PPO("MlpPolicy", PlainCartPole(), seed=0).learn(100_000)
    baseline = time.perf_counter() - begun
    score = evaluate(hil.Policy.from_sb3(model, "cartpole"), "cartpole")
    row(
        "baseline recipe", f"{baseline:.1f} s", "", "", f"return {score.mean_return:.0f}, survival {score.survival:.1%}"
    )

    command("train", "--robot=cartpole", "--steps=1"), command("train", "--steps=1")  # so that all is compiled
    for name, options, seeds in [
        ("cartpole", [], 5),
        ("cartpole", ["--from-scratch"], 5),
        *((r, [], 2) for r in ROBOTS),
    ]:
        runs = [command("train", "--robot", name, "--seed", FRESH + seed, *options) for seed in range(seeds)]
        worst = {key: pick(run[key] for run in runs) for key, pick in
                 (("train_seconds", max), ("mean_return", min), ("survival", min), ("jitter", max))}  # fmt: skip
        lqr = evaluate(sim.lqr(name), name, seed=FRESH + 1)
        quality = f"return {worst['mean_return']:.1f} (LQR {lqr.mean_return:.1f}), survival {worst['survival']:.1%}"
        quality += f", jitter {worst['jitter'] / lqr.jitter.mean():.2f} of LQR's" * (name != "cartpole")
        seconds = worst["train_seconds"]
        row(f"train {name} {' '.join(options)}, worst of {seeds}", f"{seconds:.1f} s", f"{baseline:.1f} s",
            f"{baseline / seconds:.1f}", quality)  # fmt: skip
    return model


def main(minutes=10):
    def compare(work, ours, theirs):
        row(work, f"{ours * 1e6:.1f} us", f"{theirs * 1e6:.1f} us", f"{theirs / ours:.1f}", "")

    row("Work", "Ours", "Peer", "Ratio", "")
    model = training()
    for copies in (16, 256, 4096):
        theirs = step_seconds(CartPoleVectorEnv(copies), 1000)
        for name in ("TwoWheeledInvertedPendulum-v0", "BalanceSim-v0"):
            compare(f"{name}, {copies} copies", step_seconds(gymnasium.make_vec(name, copies), 1000), theirs)
    theirs = step_seconds(CartPoleEnv(), 20_000)
    compare("single cart-pole", step_seconds(sim.TwoWheeledInvertedPendulumEnv(), 20_000), theirs)
    compare("single BalanceEnv", step_seconds(sim.BalanceEnv(), 20_000), theirs)

    observation, policy = np.full(4, 0.1, np.float32), hil.Policy.load("policy.npz")
    for work, ours in (("default network", policy), ("the peer's own network", hil.Policy.from_sb3(model, "cartpole"))):
        calls = (lambda ours=ours: ours(observation)), (lambda: model.predict(observation, deterministic=True))
        compare(f"policy(obs), {work}", *(min(timeit.repeat(call, number=2000, repeat=5)) / 2000 for call in calls))

    env, spent = connect(hil.Mock(policy.robot)), 0.0
    for _ in range(10):
        observation, begun = env.reset()[0], time.perf_counter()
        while env.running:
            observation = env.step(policy(observation))[0]
        spent += time.perf_counter() - begun
    compare("lock-step mock, with the policy", spent / (env.host_seconds / 0.02), 0.02)
    latency.main(minutes)
