"""True robots that differ from their profile."""

import numpy as np

from sim.errors import InputError
from sim.model.profile import RobotProfile

_SCALED = (
    "body.mass_kg",
    "body.com_height_m",
    "body.inertia_kgm2",
    "motor.no_load_rpm",
    "motor.stall_torque_nm",
    "motor.rotor_inertia_kgm2",
    "motor.friction_nm",
    "motor.backlash_deg",
    "calibration.dead_band",
    "link.delay_ms",
    "wheels.rolling_resistance",
)


def off_by(robot: RobotProfile, share: float, seed: int) -> RobotProfile:
    """Each physical value up to `share` off, and the IMU up to 10 degrees times `share`."""
    if not 0 <= share <= 0.5:
        raise InputError(f"A mismatch of {share:g} is out of range. Give a share from 0 to 0.5.")
    rng = np.random.default_rng([seed, 3])
    values = robot.values() | {
        "body.inertia_kgm2": robot.body.inertia,
        "motor.rotor_inertia_kgm2": robot.motor.rotor_inertia,
    }
    changes = {name: values[name] * (1 + rng.uniform(-share, share)) for name in _SCALED}
    changes["calibration.balance_point_deg"] = robot.calibration.balance_point_deg + 10 * rng.uniform(-share, share)
    changes["body.yaw_inertia_kgm2"] = robot.yaw_inertia * (1 + rng.uniform(-share, share))
    return robot.changed(changes, clip=True)


def worn(robot: RobotProfile, seed: int) -> RobotProfile:
    """A robot that needs fine-tuning: a load on top, tired motors, a crooked IMU and a slow link."""
    rng = np.random.default_rng([seed, 4])
    body = robot.body
    load = body.mass_kg * rng.uniform(0, 0.4)
    mass = body.mass_kg + load
    com = (body.mass_kg * body.com_height_m + load * body.height_m) / mass
    inertia = body.inertia + body.mass_kg * (com - body.com_height_m) ** 2 + load * (body.height_m - com) ** 2
    return robot.changed(
        {
            "body.mass_kg": mass,
            "body.com_height_m": com,
            "body.inertia_kgm2": inertia,
            "motor.stall_torque_nm": robot.motor.stall_torque_nm * rng.uniform(0.65, 1),
            "motor.friction_nm": robot.motor.friction_nm * rng.uniform(1, 3),
            "calibration.dead_band": rng.uniform(0, 0.25),
            "calibration.balance_point_deg": robot.calibration.balance_point_deg + rng.uniform(-4, 4),
            "link.delay_ms": rng.uniform(2, 20),
        },
        clip=True,
    )
