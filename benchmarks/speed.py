"""Us beside our peers, in one run on one thread. Leave the computer idle.

Argument: minutes of latency (10), or `training` for that part alone.
"""

import time
import timeit

import gymnasium
import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleEnv, CartPoleVectorEnv
from stable_baselines3 import PPO

import hil
import sim
from benchmarks import FRESH, latency, row
from hil.learn import evaluate, train
from hil.learn.objective import Objective
from hil.learn.sb3 import BatchVecEnv, EachRollout
from hil.learn.start import first_policy, typical_features
from tests.helpers import ROBOTS, command, connect

ROBOT = "reference"
SEEDS = range(FRESH, FRESH + 3)
PEER_STEPS = 1_500_000
PEER_CHECKS = 30
SAME_RESULT = 0.99  # of a mean return, with at least this survival


def peer_ppo(seed, steps):
    """PPO as a skilled user would set it up, on our vector simulation, with the survival bonus and scaling.

    Returns the model, and its policy at intervals with the seconds of training by then.
    """
    profile, rng = sim.load_profile(ROBOT), np.random.default_rng(seed)
    regulator = first_policy(profile, sim.load_task("balance"), {}, True, rng)  # only for the spaces and the scale
    copies = BatchVecEnv(regulator, Objective(regulator, sim.Spread(), rng), 256, 0.03, rng)
    model = PPO(
        "MlpPolicy", copies, n_steps=32, batch_size=1024, n_epochs=4, learning_rate=lambda left: 1e-2 * left,
        policy_kwargs={"net_arch": {"pi": [16, 16], "vf": [32, 32]}, "log_std_init": -2}, seed=seed, device="cpu",
    )  # fmt: skip
    curve, begun = [], time.perf_counter()

    def keep():
        if model.num_timesteps * PEER_CHECKS >= (len(curve) + 1) * steps:
            seconds = time.perf_counter() - begun
            curve.append((seconds, hil.Policy.from_sb3(model, profile, typical_features(regulator))))

    model.learn(steps, EachRollout(keep))
    keep()
    return model, curve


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


def timed(make, *arguments, **settings):
    begun = time.perf_counter()
    return make(*arguments, **settings), time.perf_counter() - begun


def training():
    """Every way to a controller for one robot, scored on the same 1,000 episodes."""

    def show(way, seconds, score, *more):
        row(way, f"{seconds:.3g} s", f"{score.mean_return:.1f}", f"{score.survival:.1%}", *more or [""])

    def scored(controller):
        return evaluate(controller, ROBOT, seed=FRESH + 100)

    train(ROBOT, steps=1)  # so that all is compiled
    row("Way to a controller", "Time", "Return", "Survival", "First within 1% of")
    regulator, seconds = timed(sim.lqr, ROBOT)
    show("the LQR, with no training", seconds, lqr := scored(regulator))
    for seed in SEEDS:
        policy, seconds = timed(train, ROBOT, seed=seed)
        show(f"train, from the LQR, seed {seed}", seconds, ours := scored(policy))
        policy, seconds = timed(train, ROBOT, seed=seed, start="scratch")
        show(f"train, from scratch, seed {seed}", seconds, scored(policy))
        model, curve = peer_ppo(seed, PEER_STEPS)
        curve = [(seconds, scored(policy)) for seconds, policy in curve]
        reached = f"the LQR: {first_as_good(curve, lqr)}; train: {first_as_good(curve, ours)}"
        show(f"Stable-Baselines3's PPO, seed {seed}", *curve[-1], reached)
    return model


def first_as_good(curve, target):
    for seconds, score in curve:
        if score.mean_return >= SAME_RESULT * target.mean_return and score.survival >= SAME_RESULT:
            return f"{seconds:.1f} s"
    return "never"


def every_robot():
    row("Command", "Time", "Return", "The LQR's", "")
    command("train", "--robot=cartpole", "--steps=1")  # so that all is compiled
    for name, options, seeds in [
        ("cartpole", [], 5),
        ("cartpole", ["--from-scratch"], 5),
        *((r, [f"--task={task}"], 2) for task in ("drive", "balance") for r in ROBOTS),
    ]:
        runs = [command("train", "--robot", name, "--seed", FRESH + seed, *options) for seed in range(seeds)]
        worst = {key: pick(run[key] for run in runs) for key, pick in
                 (("train_seconds", max), ("mean_return", min), ("survival", min), ("jitter", max))}  # fmt: skip
        lqr = evaluate(sim.lqr(name, task=runs[0]["task"]), name, seed=FRESH + 1)
        quality = f"survival {worst['survival']:.1%}"
        quality += f", jitter {worst['jitter'] / lqr.jitter.mean():.2f} of LQR's" * (name != "cartpole")
        row(f"train {name} {' '.join(options)}, worst of {seeds}", f"{worst['train_seconds']:.1f} s",
            f"{worst['mean_return']:.1f}", f"{lqr.mean_return:.1f}", quality)  # fmt: skip


def main(minutes=10):
    def compare(work, ours, theirs):
        row(work, f"{ours * 1e6:.1f} us", f"{theirs * 1e6:.1f} us", f"{theirs / ours:.1f}", "")

    model = training()
    if minutes == "training":
        return
    every_robot()
    row("Work", "Ours", "Peer", "Ratio", "")
    for copies in (16, 256, 4096):
        theirs = step_seconds(CartPoleVectorEnv(copies), 1000)
        for name in ("TwoWheeledInvertedPendulum-v0", "BalanceSim-v0", "DriveSim-v0"):
            compare(f"{name}, {copies} copies", step_seconds(gymnasium.make_vec(name, copies), 1000), theirs)
    theirs = step_seconds(CartPoleEnv(), 20_000)
    compare("single cart-pole", step_seconds(sim.TwoWheeledInvertedPendulumEnv(), 20_000), theirs)
    compare("single BalanceEnv", step_seconds(sim.BalanceEnv(), 20_000), theirs)

    observation, policy = np.full(4, 0.1, np.float32), hil.Policy.load("policy.npz")
    calls = (lambda: policy(observation)), (lambda: model.predict(observation, deterministic=True))
    compare(
        "policy(obs), both with two layers of 16", *(min(timeit.repeat(call, number=2000)) / 2000 for call in calls)
    )

    env, spent = connect(hil.Mock(policy.robot)), 0.0
    for _ in range(10):
        observation, begun = env.reset()[0], time.perf_counter()
        while env.running:
            observation = env.step(policy(observation))[0]
        spent += time.perf_counter() - begun
    compare("lock-step mock, with the policy", spent / (env.host_seconds / 0.02), 0.02)
    latency.main(minutes)
