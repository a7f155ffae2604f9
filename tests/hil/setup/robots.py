"""Robots at the ends of the range, and a bench on any mock."""

import sim
from hil.link.connection import Connection
from hil.setup.bench import Bench
from tests.helpers import quiet

POOR_IMU = {"accel_offset_g": 0.2, "accel_scale": 0.95, "vibration_g": 0.3}
_FIELDS = (
    *("body.mass_kg", "body.com_height_m", "body.height_m", "body.depth_m"),
    *("wheels.radius_m", "wheels.track_m", "wheels.mass_kg"),
    *("motor.gear_ratio", "motor.rated_v", "motor.no_load_rpm", "motor.stall_torque_nm", "motor.stall_current_a"),
    *("motor.friction_nm", "motor.backlash_deg", "battery.nominal_v", "calibration.edges_per_turn"),
)
UNUSUAL = {
    "light": (0.15, 0.025, 0.08, 0.03, 0.0225, 0.09, 0.012, 50, 6, 300, 0.05, 0.7, 0.003, 2, 7.4, 1400),
    "geared": (1.0, 0.05, 0.16, 0.07, 0.0325, 0.18, 0.035, 100, 12, 100, 1.5, 2.2, 0.05, 2, 11.1, 4000),
    "strong": (1.5, 0.07, 0.22, 0.07, 0.045, 0.18, 0.035, 19, 12, 530, 0.83, 5.5, 0.03, 2, 11.1, 1200),
    "heavy": (12.0, 0.15, 0.6, 0.2, 0.0825, 0.5, 2.0, 1, 36, 600, 15.0, 25.0, 0.15, 0, 36.0, 1024),
}


def robot_named(name):
    if name not in UNUSUAL:
        return sim.load_profile(name)
    estimated = {"body.inertia_kgm2": None, "motor.rotor_inertia_kgm2": None, "battery.divider": 11}
    return sim.load_profile("reference").changed(dict(zip(_FIELDS, UNUSUAL[name], strict=True)) | estimated)


def bench_on(mock, profile, say=quiet):
    link = Connection(mock.port(), sim.load_profile(profile))
    link.start()
    return Bench(link, say)
