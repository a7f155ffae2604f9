"""Robots drawn about a profile, so that a policy does not depend on its exact values."""

from dataclasses import dataclass

import numpy as np

from sim.model.plant import Records, plant_of
from sim.model.profile import RobotProfile


@dataclass(frozen=True)
class Spread:
    """Half-widths of uniform ranges: shares of the profile's value, unless the name has a unit."""

    body: float = 0.2  # mass, centre of mass and inertia, each
    motor: float = 0.2  # strength and top speed, each
    rotor: float = 0.3
    friction: float = 0.5
    backlash: float = 0.6
    battery: float = 0.08
    dead_band_duty: float = 0.02
    delay_s: float = 0.004
    tilt_bias_rad: float = 0.012
    cart_start: float = 1.0  # times the cart-pole's range of starts, its only randomness


EXACT = Spread(0, 0, 0, 0, 0, 0, 0, 0, 0)
FITTED = Spread(0.05, 0.05, 0.1, 0.2, 0.5, 0.03, 0.01, 0.002, 0.012)  # about a profile fitted to data


def draw_plants(robot: RobotProfile, spread: Spread, count: int, rng: np.random.Generator) -> Records:
    def within(width: float) -> np.ndarray:
        return rng.uniform(-width, width, count)

    plants = np.repeat(plant_of(robot), count)
    heavier, higher, wider = (1 + within(spread.body) for _ in range(3))
    point_mass = robot.body.mass_kg * robot.body.com_height_m**2
    plants["mass"] *= heavier
    plants["moment"] *= heavier * higher
    plants["inertia"] = robot.body.inertia * wider + point_mass * heavier * higher**2
    stronger, faster = 1 + within(spread.motor), 1 + within(spread.motor)
    plants["force_per_volt"] *= stronger
    plants["back_emf"] *= stronger / faster
    plants["rotor"] *= 1 + within(spread.rotor)
    plants["friction"] *= 1 + within(spread.friction)
    plants["rolling"] *= 1 + within(spread.friction)
    plants["slack"] *= 1 + within(spread.backlash)
    plants["battery_v"] *= 1 + within(spread.battery)
    plants["dead_band"] = np.maximum(plants["dead_band"] + within(spread.dead_band_duty), 0)
    plants["delay"] = np.maximum(plants["delay"] + within(spread.delay_s), 0)
    plants["tilt_bias"] = within(spread.tilt_bias_rad)
    return plants
