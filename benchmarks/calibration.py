"""The errors of `hil calibrate` on plausible robots. Every fourth has a poor sensor. Argument: how many (100)."""

from collections import defaultdict
from unittest.mock import patch

import numpy as np

import hil
from benchmarks import FRESH, row
from hil.setup import calibration
from tests.field import plausible_robot
from tests.hil.setup.robots import bench_on

POOR_SENSOR = {"accel_offset_g": 0.2, "accel_scale": 0.95, "vibration_g": 0.3}
SHARES = "motor.no_load_rpm", "motor.friction_nm", "motor.stall_torque_nm"
DIFFERENCES = "calibration.dead_band", "calibration.balance_point_deg"


def errors_of(seed):
    """What was measured, before any margin lets the profile's figure stand."""
    truth, measured = plausible_robot(seed), {}
    mock = hil.Mock(truth, seed=seed, **POOR_SENSOR if seed % 4 == 0 else {})
    unless_confirmed = calibration._unless_confirmed

    def note(robot, name, value, margin):
        measured[name] = value
        return unless_confirmed(robot, name, value, margin)

    with patch.object(calibration, "_unless_confirmed", note):
        found = {name: value for stage in calibration.calibrate(bench_on(mock, truth)) for name, value in stage.items()}
    true, electronics = truth.values(), mock.world.electronics
    errors = {name: measured[name] / true[name] - 1 for name in SHARES if name in measured}
    errors |= {name: found[name] - true[name] for name in DIFFERENCES}
    errors["calibration.edges_per_turn"] = found["calibration.edges_per_turn"] / true["calibration.edges_per_turn"] - 1
    errors["sensors.vibration_g"] = found["sensors.vibration_g"] - electronics["vibration"]
    if offset := found.get("calibration.accel_offset_g"):
        errors["calibration.accel_offset_g"] = np.abs(offset - electronics["offset"][:3]).max()
    return errors


def main(robots=100):
    errors = defaultdict(list)
    for seed in range(FRESH, FRESH + int(robots)):
        try:
            for name, error in errors_of(seed).items():
                errors[name].append(error)
        except hil.BalanceError as error:
            row(seed, error)
    row("Value", "Determined", "Lowest error", "Highest")
    for name, values in errors.items():
        row(name, len(values), f"{min(values):+.3f}", f"{max(values):+.3f}")
