"""How far the believed position strays from the truth in ten minutes, over robots up to 20% off. Argument: how many."""

from multiprocessing import Pool

import numpy as np

import hil
import sim
from benchmarks import FRESH, row
from hil.learn import running
from hil.mock.mismatch import off_by
from hil.robot import stand
from hil.robot.telemetry import reading_of
from tests.helpers import command, connect

STEPS = 30_000


def drift(name, file, seed):
    """The largest distance between where home is and where the robot takes it to be, and from home itself."""
    stand.ONE_CHANNEL_DRIFT_M_S = 1e-9  # so that nobody is asked to re-centre it
    policy = file and hil.Policy.load(file)
    mock = hil.Mock(off_by(sim.load_profile(name), 0.2, seed), seed=seed)
    env, homes, places = connect(mock, name, seed, task=policy.task if policy else None), [], []

    def look(telemetry):
        seen = reading_of(telemetry)
        places.append(complex(*mock.world.data.qpos[:2]))
        homes.append(places[-1] - complex(seen.x, seen.y) * np.exp(1j * mock.world.heading))

    env.reset()
    env.link.listeners.append(look)
    while len(homes) < STEPS:
        running.play(env, policy) if policy else env.link.next_telemetry()
    return *(np.abs(np.array(values[:STEPS]) - homes[0]).max() for values in (homes, places)), mock.falls


def main(robots=20):
    row("Robot", "Driven by", "Median", "Worst", "Farthest from home", "Falls")
    with Pool() as pool:
        for name, task in (("tumbller", None), ("tumbller", "balance"), ("tumbller", "drive"), ("reference", "drive")):
            file = task and command("train", "--robot", name, "--task", task, "--seed", FRESH)["out"]
            jobs = [(name, file, seed) for seed in range(FRESH, FRESH + int(robots))]
            errors, farthest, falls = np.transpose(pool.starmap(drift, jobs))
            metres = (f"{value:.2f} m" for value in (np.median(errors), errors.max(), farthest.max()))
            row(name, task or "hold", *metres, int(falls.sum()))
