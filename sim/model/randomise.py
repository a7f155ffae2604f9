"""Robots drawn about a profile, so that a policy does not depend on its exact values."""

import math
from dataclasses import dataclass

import numpy as np

from sim.errors import require_within
from sim.model.dynamics import GRAVITY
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


@dataclass(frozen=True)
class Disturbances:
    """What a task trains against. Each is the largest that is drawn, and all but the payload go either way."""

    push_ns: float = 0.0  # an impulse forward or backward, at the centre of mass
    push_every_s: float = 2.0  # on average
    slope_deg: float = 0.0  # in any direction, for a robot that turns
    payload_kg: float = 0.0  # on top
    motor_imbalance: float = 0.0  # the share by which one motor is stronger; its friction differs three times as far
    balance_point_deg: float = 0.0  # by which the reported tilt is wrong

    def __post_init__(self) -> None:
        require_within(
            self, push_ns=(0, 50), push_every_s=(0.2, 1000), slope_deg=(0, 15), payload_kg=(0, 20),
            motor_imbalance=(0, 0.4), balance_point_deg=(0, 10),
        )  # fmt: skip


def draw_plants(
    robot: RobotProfile,
    spread: Spread,
    count: int,
    rng: np.random.Generator,
    disturbances: Disturbances = Disturbances(),
    turns: bool = False,
) -> Records:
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
    plants["tilt_bias"] = within(spread.tilt_bias_rad) + within(math.radians(disturbances.balance_point_deg))
    plants["yaw_inertia"] *= 1 + within(spread.body)

    load, top = np.abs(within(disturbances.payload_kg)), robot.body.height_m
    plants["mass"] += load
    plants["moment"] += load * top
    plants["inertia"] += load * top**2
    plants["swing"] = plants["inertia"]
    imbalance = within(disturbances.motor_imbalance)
    plants["torque_imbalance"] += imbalance
    plants["emf_imbalance"] += imbalance
    plants["friction_imbalance"] = np.clip(
        plants["friction_imbalance"] + within(3 * disturbances.motor_imbalance), -1, 1
    )
    downhill = (robot.body.mass_kg * heavier + load) * GRAVITY * np.sin(within(math.radians(disturbances.slope_deg)))
    direction = within(math.pi / 2) * turns
    plants["downhill_ahead"], plants["downhill_left"] = downhill * np.cos(direction), downhill * np.sin(direction)
    return plants
