"""The simulation's turns beside the mock's, and how well identification finds each motor and the turning inertia.

Argument: how many robots of each kit are identified (6).
"""

import numpy as np

import hil
import sim
from benchmarks import FRESH, row
from hil.mock.mismatch import off_by, worn
from hil.sysid.identification import identify
from tests.helpers import ROBOTS
from tests.hil.mock.turns import Gaps, kit, with_commands, with_duties
from tests.hil.sysid.robots import TURNING, excited, lopsided, turning_errors

FLOOR_GRIPS = (0.5, 0.8, 1.1)
COMMANDED_SEEDS = range(FRESH, FRESH + 5)
EXCITED_S = 35


def compare():
    row("Kit", "Given the same", "Rise, ms", "Worst gap: steady turn, rad/s", "Rise, ms", "Path, mm")
    for name in ROBOTS:
        for given, pairs in (
            ("duties", [with_duties(kit(name), floor_grip=grip) for grip in FLOOR_GRIPS]),
            ("commands", [with_commands(kit(name), seed) for seed in COMMANDED_SEEDS]),
        ):
            rate, rise, path = np.max([Gaps.of(*pair) for pair in pairs], axis=0)
            row(
                name,
                given,
                f"{1000 * pairs[0][1].rise_s:.0f}",
                f"{rate:.3f}",
                f"{1000 * rise:.1f}",
                f"{1000 * path:.0f}",
            )


def fit(name, seed):
    """Half of the robots are worn, and half are up to 20% off. All have unequal motors."""
    robot = sim.load_profile(name)
    truth = lopsided(worn(robot, seed) if seed % 2 else off_by(robot, 0.2, seed), seed)
    mock = hil.Mock(truth, seed=seed)
    found = identify(excited(mock, robot, EXCITED_S, "drive", seed))
    heading = np.degrees([found.errors["heading_rad"][model] for model in ("profile", "fitted")])
    return [*turning_errors(robot, truth), heading[0]], [*turning_errors(found.robot, truth), heading[1]], mock.falls


def main(count=6):
    compare()
    print("\nMedian and largest errors after the fit")
    row("Kit", *TURNING, "Heading after 0.2 s, degrees", "Falls")
    unfitted = []
    for index, name in enumerate(ROBOTS):
        first = FRESH + index * int(count)
        before, after, falls = zip(*(fit(name, seed) for seed in range(first, first + int(count))), strict=True)
        row(name, *spread(after), sum(falls))
        unfitted += before
    row("All, before the fit", *spread(unfitted), "")


def spread(errors):
    return [f"{median:.3f}, {worst:.3f}" for median, worst in np.quantile(errors, [0.5, 1], axis=0).T]
