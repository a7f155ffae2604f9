"""Plausible robots from 0.15 to 12 kg, up to 20% off, each with a drawn hand, sensor and floor. Argument: how many."""

from collections import Counter
from multiprocessing import Pool

from benchmarks import FRESH, row
from hil.setup.calibration import SLIPPERY
from sim.model.check import check
from tests.field import outing, plausible_robot, unchecked


def try_robot(seed):
    robot = plausible_robot(seed)
    accepted = not any(finding.refuses for finding in check(robot))
    with unchecked():
        return accepted, outing(robot, seed)


def slips(seed):
    with unchecked():
        return outing(plausible_robot(seed), seed, seconds=0, floor_grip=SLIPPERY).problem


def main(robots=300):
    seeds = range(FRESH, FRESH + int(robots))
    with Pool() as pool:
        results = dict(zip(seeds, pool.map(try_robot, seeds, 1), strict=True))
        slipped = Counter(problem[:30] for problem in pool.map(slips, seeds, 1) if problem)
    for label, verdict in (("Accepted by `hil check`", True), ("Refused", False)):
        outings = [result for accepted, result in results.values() if accepted == verdict]
        failed_at = Counter(result.stage for result in outings)
        row(label, len(outings), f"{len(outings) - failed_at['start']} start at once", f"{failed_at['done']} pass all")
    row("Farthest from the start", f"{max(result.farthest_m for _, result in results.values()):.2f} m")
    row(f"The wild episodes again, with a grip of {SLIPPERY}", dict(slipped))
    for seed, (_, result) in results.items():
        if result.problem:
            row(seed, f"{plausible_robot(seed).body.mass_kg:.2f} kg", result.stage, result.problem)
