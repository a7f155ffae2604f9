"""A true robot on a floor. Tests and benchmarks read it; the host never does."""

import math
from typing import Any

import numpy as np

from hil.mock import physics
from sim.dynamics import State
from sim.plant import plant_of
from sim.profile import DIRECTIONS, Calibration, Robot


class World:
    """`state` is one physics.WORLD record. `build` seeds what stays with a robot, `luck` the rest."""

    def __init__(self, robot: Robot, wires: np.ndarray, build: int, luck: int) -> None:
        self.robot = robot
        self.wires = wires
        self.plants = plant_of(robot)
        self._worlds = np.zeros(1, physics.WORLD)
        self.state: Any = self._worlds[0]
        w, made, today = self.state, np.random.default_rng([build, 0]), np.random.default_rng([luck, 1])

        unequal = np.array([1, -1])
        w["strength"] = 1 + unequal * made.uniform(-0.06, 0.06)
        w["drag"] = 1 + unequal * made.uniform(-0.2, 0.2)
        w["gyro_gain"] = 1 + made.uniform(-0.03, 0.03)
        w["imu_height"] = robot.body.height_m * made.uniform(0.15, 0.4)
        w["imu_pitch"] = math.radians(robot.calibration.balance_point_deg)
        w["imu_bias"] = [*made.uniform(-0.008, 0.008, 3), *np.radians(today.uniform(-15, 15, 3))]
        w["track"], w["top"] = robot.wheels.track_m, robot.body.height_m
        w["floor_tilt"] = math.radians(robot.body.floor_tilt_deg)
        w["divider"] = robot.battery.divider if robot.pins.battery else math.inf
        w["single_channel"] = robot.pins.single_channel
        w["supply"], w["volts"] = 1.0, robot.battery.nominal_v
        w["counter"] = today.integers(2**62)
        w["tilt"] = -w["floor_tilt"]
        self.wire(robot.calibration)
        self.advance(0.02)

    def wire(self, truth: Calibration) -> None:
        """Connect motors and encoders, and mount the IMU, as a right calibration would say."""
        w = self.state
        w["imu_axes"] = [DIRECTIONS[axis] for axis in truth.imu_axes]
        for part, signs, swapped in (
            ("motor", truth.motor_signs, truth.motors_swapped),
            ("encoder", truth.encoder_signs, truth.encoders_swapped),
        ):
            w[f"{part}_channel"] = channels = [1, 0] if swapped else [0, 1]
            w[f"{part}_sign"] = [signs[channel] for channel in channels]

    def advance(self, seconds: float) -> None:
        physics.advance(self._worlds, self.plants, self.wires, seconds)

    @property
    def pose(self) -> State:
        w = self.state
        return float(w["x"]), float(w["speed"]), float(w["tilt"]), float(w["tilt_rate"])

    @property
    def motors_on(self) -> bool:
        return bool(self.wires["driven"].any())
