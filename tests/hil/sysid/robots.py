"""Robots whose turning differs from their profile's, and how well a fit finds that. For tests and benchmarks."""

import numpy as np

from hil.progress import no_progress
from hil.recording.reader import Recording
from hil.sysid.excitation import excite
from tests.helpers import connect

IMBALANCES = {"motor.torque_imbalance": 0.15, "motor.speed_imbalance": 0.06, "motor.friction_imbalance": 0.5}
TURNING = (*IMBALANCES, "body.yaw_inertia_kgm2")


def lopsided(robot, seed):
    rng = np.random.default_rng([seed, 9])
    values = {name: rng.uniform(-most, most) for name, most in IMBALANCES.items()}
    return robot.changed(values | {"body.yaw_inertia_kgm2": robot.yaw_inertia * rng.uniform(0.7, 1.4)})


def excited(mock, robot, seconds, task="balance", seed=0, folder="runs"):
    with connect(mock, robot, record=folder, task=task) as env:
        excite(env, seconds, np.random.default_rng(seed), no_progress)
    return Recording.load(env.recorder.folder)


def turning_errors(robot, truth):
    """In the order of TURNING. The inertia's is a share, and for each kilogram, since motion shows only ratios."""
    errors = [robot.values()[name] - truth.values()[name] for name in IMBALANCES]
    return np.abs([*errors, robot.yaw_inertia / robot.body.mass_kg / (truth.yaw_inertia / truth.body.mass_kg) - 1])
