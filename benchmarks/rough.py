"""False cut-offs among pushes, a ridge and 0.1 to 0.3 g of vibration, on kits and plausible robots. Argument: hours."""

from collections import Counter
from multiprocessing import Pool

import sim
from benchmarks import FRESH, row
from tests.field import plausible_robot, rough_ride
from tests.helpers import ROBOTS

RIDE_S = 300


def ride(seed):
    robot = sim.load_profile(ROBOTS[seed // 2 % len(ROBOTS)]) if seed % 2 else plausible_robot(seed)
    return rough_ride(robot, seed, RIDE_S)


def main(hours=20):
    seeds = range(FRESH, FRESH + round(float(hours) * 3600 / RIDE_S))
    with Pool() as pool:
        rides = pool.map(ride, seeds, 1)
    for seed, seen in zip(seeds, rides, strict=True):
        if set(seen) - {"pushes", "real falls"}:
            row(seed, dict(seen))
    row(f"{len(rides)} robots", dict(sum(rides, Counter())))
