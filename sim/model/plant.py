"""A robot's true physics: the pendulum with motors, friction, backlash and battery sag."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.jit import kernel
from sim.model.dynamics import GRAVITY, Pendulum, State, rim_response, rk4
from sim.model.motors import TICK_S, Drive, duty_to_share, slew
from sim.model.profile import Profile, RobotProfile

Records = NDArray[np.void]
ROLLING_RAMP_M_S = 0.005  # rolling resistance builds up over this speed, so that a step cannot overshoot rest

# Forces and masses are for both wheels together, at the rim.
PLANT = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("mass", "moment", "inertia", "radius", "rotor"),  # as in Pendulum
            *("force_per_volt", "back_emf", "friction", "dead_band"),  # as in Drive
            "viscous",  # N s/m
            "rolling",  # N of the floor's drag
            "slack",  # m: half of the backlash
            "battery_v",
            "sag",  # V lost in the battery for each newton, at full duty
            "delay",  # s
            "metres_per_edge",
            "tilt_bias",  # rad: what hold has not learned of the balance point
            "tilt_noise",  # rad
            "gyro_noise",  # rad/s
        )
    ]
)


class Motion(NamedTuple):
    body: State
    rotor_speed: float  # m/s at the rim, relative to the body
    gap: float  # m: how far the rotor is ahead of the wheel, within the slack
    duty: float


def plant_of(robot: RobotProfile) -> Records:
    """The profile's robot exactly, as an array of one record."""
    body, motor, radius = robot.body, robot.motor, robot.wheels.radius_m
    drive = Drive.of(robot)
    values = drive._asdict() | {
        "mass": body.mass_kg + robot.wheels.mass_kg,  # a spinning disc adds half of its mass
        "moment": body.mass_kg * body.com_height_m,
        "inertia": body.inertia + body.mass_kg * body.com_height_m**2,
        "rotor": 2 * motor.rotor_inertia / radius**2,
        "viscous": 2 * motor.viscous_nms / radius**2,
        "rolling": robot.wheels.rolling_resistance * body.mass_kg * GRAVITY,
        "slack": math.radians(motor.backlash_deg) * radius / 2,
        "battery_v": robot.battery.nominal_v,
        "sag": robot.battery.resistance_ohm * motor.stall_current_a * radius / motor.stall_torque_nm,
        "delay": robot.link.delay_ms / 1000,
        "metres_per_edge": robot.metres_per_edge,
        "tilt_bias": 0.0,
        "tilt_noise": math.radians(robot.sensors.tilt_noise_deg),
        "gyro_noise": math.radians(robot.sensors.gyro_noise_dps),
    }
    return np.array([tuple(values[name] for name in PLANT.names or ())], PLANT)


def pendulum_of(profile: Profile) -> Pendulum:
    """The rigid body that a force acts on, with no damping."""
    if isinstance(profile, RobotProfile):
        p = plant_of(profile)[0]
        return Pendulum(*map(float, (p["mass"], p["moment"], p["inertia"], GRAVITY, p["radius"], p["rotor"])))
    cart = profile.cart
    moment = cart.pole_mass_kg * cart.half_length_m
    return Pendulum(cart.cart_mass_kg + cart.pole_mass_kg, moment, 4 / 3 * moment * cart.half_length_m, cart.gravity)


@kernel
def rim_mass(p: Any) -> float:
    """The mass that the motors feel."""
    ahead, pitch = rim_response(Pendulum(p.mass, p.moment, p.inertia, GRAVITY, p.radius, p.rotor, 0.0))
    return float(1 / (ahead - p.radius * pitch))


@kernel
def tick(p: Any, felt_mass: float, motion: Motion, old: float, new: float, old_share: float) -> Motion:
    """One device tick, of which the `old` duty has the first `old_share` and the `new` one the rest."""
    first, second = slew(old, motion.duty), slew(new, motion.duty)
    share = old_share * duty_to_share(first, p.dead_band)
    share += (1 - old_share) * duty_to_share(second, p.dead_band)
    # RK4 needs steps no longer than the motors' time constant.
    steps = int(TICK_S * (p.back_emf + p.viscous) / felt_mass) + 1
    body, rotor_speed, gap = motion.body, motion.rotor_speed, motion.gap
    for _ in range(steps):
        body, rotor_speed, gap = _step(p, felt_mass, body, rotor_speed, gap, share, TICK_S / steps)
    return Motion(body, rotor_speed, gap, first if old_share >= 1 else second)


@kernel
def _step(
    p: Any, felt_mass: float, state: State, rotor_speed: float, gap: float, share: float, dt: float
) -> tuple[State, float, float]:
    load = share * p.force_per_volt * p.battery_v - p.back_emf * rotor_speed
    push = share * p.force_per_volt * (p.battery_v - p.sag * share * load)
    damping = p.back_emf + p.viscous
    floor = -p.rolling * min(max(state[1] / ROLLING_RAMP_M_S, -1.0), 1.0)

    if abs(gap) >= p.slack:
        # Dry friction is whatever would stop the rotor within the step, up to its limit.
        net = push - min(max(push + felt_mass * rotor_speed / dt, -p.friction), p.friction)
        geared = Pendulum(p.mass, p.moment, p.inertia, GRAVITY, p.radius, p.rotor, damping)
        after = rk4(geared, state, net + floor, -net * p.radius, dt)
        rim = after[1] - p.radius * after[3]
        through_teeth = net - damping * (rim + rotor_speed) / 2 - p.rotor * (rim - rotor_speed) / dt
        if through_teeth * gap >= 0:
            return after, rim, gap

    # The teeth have parted: body and rotor move on their own until they meet again.
    free = Pendulum(p.mass, p.moment, p.inertia, GRAVITY, p.radius, 0.0, 0.0)
    x, speed, tilt, tilt_rate = rk4(free, state, floor, 0.0, dt)
    momentum = p.rotor * rotor_speed + push * dt
    momentum -= min(max(momentum, -p.friction * dt), p.friction * dt)
    spun = momentum / (p.rotor + damping * dt)
    gap += (spun + rotor_speed) / 2 * dt - (x - state[0]) + p.radius * (tilt - state[2])
    if abs(gap) >= p.slack:
        gap = math.copysign(p.slack, gap)
        ahead, pitch = rim_response(free)
        impulse = (spun - speed + p.radius * tilt_rate) / (1 / p.rotor + ahead - p.radius * pitch)
        speed += ahead * impulse
        tilt_rate += pitch * impulse
        spun -= impulse / p.rotor
    return (x, speed, tilt, tilt_rate), spun, gap
