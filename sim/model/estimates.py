"""Estimates of the figures that a profile leaves out, from the ones that it gives.

The constants are those of a common 1 kg robot with 370-size gear motors. Values go by their dotted names.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

HEIGHT_PER_COM = 3.0  # more than 2, since motors and wheels weigh on the axle
DEPTH_PER_HEIGHT = 0.45
WHEEL_KG, WHEEL_RADIUS_M = 0.035, 0.0325
WHEEL_SHARE_MAX = 0.15  # of the whole mass: large wheels on a light robot are thin ones
FRICTION_SHARE = 0.035  # of the stall torque
EFFICIENCY = 0.38  # stall torque times free speed, over stall current times voltage; an N20's is the same
SAG_SHARE = 0.05  # of the battery's voltage, lost to one stalled motor
ROTOR_370_KGM2, TORQUE_370_NM = 7.5e-7, 0.015  # before the gears
ROTOR_EXPONENT = 1.4  # of the line through an N20, a 370 and a hub motor


def body_inertia(mass_kg: float, height_m: float, depth_m: float) -> float:
    """That of an even box."""
    return mass_kg * (height_m**2 + depth_m**2) / 12


def yaw_inertia(mass_kg: float, wheel_kg: float, track_m: float, depth_m: float) -> float:
    """That of an even box between the wheels, and of the wheels at its ends."""
    return (mass_kg - 2 * wheel_kg) * (track_m**2 + depth_m**2) / 12 + wheel_kg * track_m**2 / 2


def rotor_inertia(stall_torque_nm: float, gear_ratio: float) -> float:
    """A 370-size rotor's, scaled by the bare motor's torque, as felt at the wheel."""
    size = stall_torque_nm / gear_ratio / TORQUE_370_NM
    return float(ROTOR_370_KGM2 * size**ROTOR_EXPONENT * gear_ratio**2)


def _wheel_mass(values: Mapping[str, Any]) -> float:
    scaled = WHEEL_KG * (values["wheels.radius_m"] / WHEEL_RADIUS_M) ** 3
    return float(min(scaled, WHEEL_SHARE_MAX * values["body.mass_kg"]))


def _stall_current(values: Mapping[str, Any]) -> float:
    watts = values["motor.stall_torque_nm"] * values["motor.no_load_rpm"] * math.pi / 30
    return float(watts / EFFICIENCY / values["motor.rated_v"])


# In order: each may use those above it.
ESTIMATES: dict[str, Callable[[Mapping[str, Any]], float]] = {
    "body.height_m": lambda v: HEIGHT_PER_COM * v["body.com_height_m"],
    "body.depth_m": lambda v: DEPTH_PER_HEIGHT * v["body.height_m"],
    "body.inertia_kgm2": lambda v: body_inertia(v["body.mass_kg"], v["body.height_m"], v["body.depth_m"]),
    "wheels.mass_kg": _wheel_mass,
    "motor.stall_current_a": _stall_current,
    "motor.rotor_inertia_kgm2": lambda v: rotor_inertia(v["motor.stall_torque_nm"], v["motor.gear_ratio"]),
    "motor.friction_nm": lambda v: FRICTION_SHARE * v["motor.stall_torque_nm"],
    "battery.resistance_ohm": lambda v: SAG_SHARE * v["battery.nominal_v"] / v["motor.stall_current_a"],
}
