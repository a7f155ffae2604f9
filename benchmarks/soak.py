"""A day on the mock, recording, with a random survivable fault every few seconds. Argument: hours (24)."""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import FRESH, row
from hil.learn import running, train
from hil.robot.causes import name_of
from tests.helpers import mismatched

FAULTS = (
    *("imu_spike", "encoder_spike", "encoder_spike:-30000", "i2c_stuck", "imu_absent~0.02", "boot_text"),
    *("noise:0.002~5", "noise:0.05~0.3", "usb_batches~5", "battery_dip", "push:0.3", "push:-0.3"),
    *("host_pause:0.05", "host_pause:2", "host_silent~1"),
)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main(hours=24):
    policy, rng, endings = train("reference", seed=FRESH), np.random.default_rng(FRESH), Counter()
    mock, env = mismatched("reference", FRESH)
    env.record("runs")
    env.reset()
    injected = Counter()

    def trouble():
        injected.update([fault := str(rng.choice(FAULTS))])
        mock.inject(fault)
        mock.later(rng.uniform(0.5, 20), trouble)

    trouble()
    row("Hour", "Episodes", "Faults", "Falls", "Touches", "MB")
    for hour in range(1, int(hours) + 1):
        while mock.time < 3600 * hour:
            endings[name_of(running.play(env, policy).cause) or "complete"] += 1
        row(hour, endings.total(), injected.total(), mock.falls, mock.hand.touches, f"{resident_megabytes():.0f}")
    env.close()
    print(dict(endings))
