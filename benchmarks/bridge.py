"""From simulation to the mock: transfer, safety under wild actions, and how well the one predicts the other."""

import numpy as np

import sim
from benchmarks import FRESH, row
from hil.learn import evaluate, train
from hil.mock.judge import judge, true_episode
from sim.model.randomise import EXACT
from tests.helpers import ROBOTS, Driver, mismatched


def transfer(name, policy):
    completed = falls = 0
    for seed in range(FRESH, FRESH + 100):
        mock, env = mismatched(name, seed)
        episode = true_episode(mock, env, policy)
        completed += episode.steps == 500 and not episode.cause
        falls += mock.falls
    return f"{completed} of 100, {falls} falls"


def wild(name):
    rng, take_overs, falls, worst = np.random.default_rng(FRESH), 0, 0, [0.0]
    styles = lambda _: rng.uniform(-10, 10, 1), lambda _: [10], lambda _: rng.choice([-10, 10], 1), lambda _: [-10]
    for seed in range(FRESH, FRESH + 50):
        mock, env = mismatched(name, seed)
        driver = Driver(env)
        env.link.listeners.append(lambda _, mock=mock: worst.append(max(worst.pop(), abs(mock.world.pose[2]))))
        for driver.controller in styles * 5:
            driver.drive()
            take_overs += driver.terminated
            driver.reset()
        falls += mock.falls
    return f"{take_overs} of 1000, {falls} falls, {np.degrees(worst[0]):.0f} deg at worst"


def main():
    row("Robot", "Episodes completed, up to 20% off", "Wild episodes taken over", "Return: simulation, mock")
    for name in ROBOTS:
        robot, policy = sim.load_profile(name), train(name, seed=FRESH)
        simulated = evaluate(policy, robot, spread=EXACT).mean_return
        mocked = np.mean([judge(robot, policy, robot, FRESH + seed).mean_return for seed in range(5)])
        row(name, transfer(name, policy), wild(name), f"{simulated:.1f}, {mocked:.1f} ({mocked / simulated - 1:+.1%})")
