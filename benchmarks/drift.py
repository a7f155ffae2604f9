"""How far the Tumbller's inferred position strays from the truth in ten minutes, over 20 robots up to 20% off."""

import numpy as np

from benchmarks import FRESH, row
from hil.learn import running, train
from hil.robot import stand
from hil.robot.safety import pose_of
from tests.helpers import mismatched


def drift(seed, policy):
    mock, env = mismatched("tumbller", seed)
    errors = []
    env.reset()
    env.link.listeners.append(lambda state: errors.append(mock.world.pose[0] - pose_of(state)[0]))
    while len(errors) < 30_000:
        running.play(env, policy) if policy else env.link.next_telemetry()
    return np.abs(np.array(errors[:30_000]) - errors[0]).max(), abs(mock.world.heading), mock.falls


def main():
    stand.ONE_CHANNEL_DRIFT_M_S = 0  # so that nobody is asked to re-centre it
    row("Driven by", "Median", "Worst", "Heading: median, worst", "Falls")
    for label, policy in (("hold", None), ("a policy", train("tumbller", seed=FRESH))):
        metres, turns, falls = np.transpose([drift(seed, policy) for seed in range(FRESH, FRESH + 20)])
        heading = f"{np.degrees(np.median(turns)):.0f}, {np.degrees(turns.max()):.0f} deg"
        row(label, f"{np.median(metres):.2f} m", f"{metres.max():.2f} m", heading, int(falls.sum()))
