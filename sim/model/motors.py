"""From force to integer duty. firmware/core/drive.c is the twin of `force_to_duty` and `slew`."""

import math
from typing import NamedTuple, Self

from sim.jit import kernel
from sim.model.profile import RobotProfile

DUTY_MAX = 255
DUTY_SLEW = 96  # the most that duty changes in one device tick
FRICTION_RAMP_M_S = 0.05  # friction is made up for gradually, since a slow wheel's direction is uncertain
TICK_S = 0.005  # the device senses, checks and holds at this period


class Drive(NamedTuple):
    """Both motors together, as felt at the wheels' rim."""

    force_per_volt: float  # N/V when stalled
    back_emf: float  # N s/m
    friction: float  # N
    dead_band: float  # share of full duty
    radius: float  # m

    @classmethod
    def of(cls, robot: RobotProfile) -> Self:
        motor, radius = robot.motor, robot.wheels.radius_m
        stall_force = 2 * motor.stall_torque_nm / radius
        top_speed = motor.no_load_rpm * math.pi / 30 * radius
        friction = 2 * motor.friction_nm / radius
        return cls(
            stall_force / motor.rated_v,
            stall_force / top_speed,
            friction,
            robot.calibration.dead_band,
            radius,
        )


@kernel
def force_to_duty(drive: Drive, force: float, speed: float, tilt_rate: float, battery_v: float) -> int:
    rim_speed = speed - drive.radius * tilt_rate
    friction = drive.friction * min(max(rim_speed / FRICTION_RAMP_M_S, -1.0), 1.0)
    share = (force + drive.back_emf * rim_speed + friction) / (drive.force_per_volt * max(battery_v, 1.0))
    size = min(abs(share), 1.0)
    if size * DUTY_MAX < 0.5:
        return 0
    duty = int((drive.dead_band + (1 - drive.dead_band) * size) * DUTY_MAX + 0.5)
    return duty if share > 0 else -duty


@kernel
def duty_to_share(duty: float, dead_band: float) -> float:
    """The share of the battery's voltage that a duty really puts on the motor."""
    return math.copysign(max(abs(duty) / DUTY_MAX - dead_band, 0.0) / (1 - dead_band), duty)


@kernel
def slew(wanted: float, before: float) -> float:
    return min(max(wanted, before - DUTY_SLEW), before + DUTY_SLEW)
