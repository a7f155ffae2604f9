"""Plausible robots that nobody designed for, and their first minutes on the floor. For tests and benchmarks."""

import math
from collections import Counter
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

import hil
import sim
from hil.link.messages import Cause, Mode
from hil.mock.mismatch import off_by
from hil.robot.causes import name_of
from sim.model.limits import Envelope
from tests.helpers import Driver, connect


def plausible_robot(seed):
    """From 0.15 to 12 kg, with proportions, motors and encoders such as builders choose for that weight."""
    rng = np.random.default_rng([seed, 7])

    def between(low, high):
        return low * (high / low) ** rng.uniform()

    mass = between(0.15, 12)
    size = mass ** (1 / 3) * between(0.8, 1.25)
    height, radius = 0.16 * size * between(0.7, 1.4), 0.0325 * size**0.85 * between(0.85, 1.4)
    direct = mass > 5 and rng.uniform() < 0.3  # hub motors
    gears, cells = 1 if direct else between(10, 100), 2 if mass < 0.6 else 3 if mass < 4 else 6
    rad_s = (between(2, 5) if direct else between(0.5, 2.5)) / radius
    torque = between(1, 5) * mass * 9.81 * radius / 2
    single_channel = mass < 2 and rng.uniform() < 0.15
    values = {
        "body.mass_kg": mass,
        "body.height_m": height,
        "body.com_height_m": height * between(0.2, 0.5),
        "body.depth_m": 0.07 * size * between(0.6, 1.3),
        "body.inertia_kgm2": mass * height**2 * between(0.07, 0.14),
        "body.floor_tilt_deg": rng.uniform(35, 85),
        "wheels.radius_m": radius,
        "wheels.track_m": 0.18 * size * between(0.7, 1.2),
        "wheels.mass_kg": mass * (between(0.08, 0.16) if direct else between(0.02, 0.08)),
        "motor.gear_ratio": gears,
        "motor.rated_v": 4 * cells,
        "motor.no_load_rpm": rad_s * 30 / math.pi,
        "motor.stall_torque_nm": torque,
        "motor.stall_current_a": torque * rad_s / (4 * cells) * between(1.2, 2.5),
        "motor.rotor_inertia_kgm2": between(0.015, 0.1) * torque / rad_s,
        "motor.friction_nm": torque * (0.01 if direct else between(0.02, 0.06)),
        "motor.backlash_deg": 0 if direct else rng.uniform(0.5, 4),
        "battery.nominal_v": 3.7 * cells,
        "battery.resistance_ohm": 0.25 / max(mass, 1) ** 0.5,
        "battery.divider": 11,
        "calibration.edges_per_turn": max(min(44 * gears, 10_000 * math.tau / rad_s), 600) / (1 + single_channel),
        "calibration.dead_band": rng.uniform(0, 0.1),
    }
    robot = sim.load_profile("reference").changed(values, clip=True)
    return robot.changed({"pins.left_b": None, "pins.right_b": None}) if single_channel else robot


def unchecked():
    """Within this block `hil check` refuses nothing, so that a robot can show whether it would have stood."""
    return patch("sim.model.check.check", lambda _: [])


def wild_controllers(rng):
    return [lambda _: rng.uniform(-10, 10, 1), lambda _: [10], lambda _: rng.choice([-10, 10], 1), lambda _: [-10]]


@dataclass
class Outing:
    stage: str = "start"  # the one that failed, or "done"
    problem: str = ""
    farthest_m: float = 0.0


def outing(robot, seed, seconds=60, wild=20, share=0.2, **conditions):
    """Start at the first try, run the LQR, then act wildly. It is judged by the mock's true state."""
    mock = hil.Mock(off_by(robot, share, seed), seed=seed, **conditions)
    result, env = Outing(), connect(mock, robot, seed)
    before = env.link.telemetry

    def watch(state):
        nonlocal before
        result.farthest_m = max(result.farthest_m, mock.world.distance)
        asked_to_recentre = mock.world.arm.holding and result.stage != "start"
        if state.mode == Mode.FAULT and before.mode != Mode.FAULT and not asked_to_recentre:
            raise hil.RobotError(name_of(Cause(state.cause)))
        if mock.falls or result.farthest_m > robot.limits.travel_m:
            raise hil.RobotError("dropped" if mock.falls else "left its travel")
        before = state

    env.link.listeners.append(watch)
    try:
        driver = Driver(env)
        result.stage = "run"
        end = mock.time + seconds
        while mock.time < end:
            driver.drive()
            driver.reset()
        result.stage, controllers = "wild", wild_controllers(np.random.default_rng(seed))
        for episode in range(wild):
            driver.controller = controllers[episode % len(controllers)]
            driver.drive()
            driver.reset()
        result.stage = "done"
    except hil.BalanceError as error:
        result.problem = str(error)
    env.link.listeners.remove(watch)
    return result


def rough_ride(robot, seed, seconds, **conditions):
    """The LQR among pushes, over a ridge and with vibration. Counts each push, and how each cut-off came about."""
    rng, seen = np.random.default_rng([seed, 8]), Counter()
    drawn = {"vibration_g": rng.uniform(0.1, 0.3), "ridge_mm": rng.uniform(0.02, 0.1) * 1000 * robot.wheels.radius_m}
    mock = hil.Mock(off_by(robot, 0.2, seed), seed=seed, **(drawn | conditions))
    env, before = connect(mock, robot, seed), Mode.OFF
    hardest = 0.8 * robot.body.mass_kg * Envelope.of(robot).speed_max  # which topples a few that are on the move

    def push():
        if mock.world.standing and env.running:
            seen["pushes"] += 1
            mock.inject(f"push:{rng.uniform(-hardest, hardest):.3f}")
        mock.later(rng.uniform(2, 6), push)

    def watch(state):
        nonlocal before
        if state.mode == Mode.FAULT and before != Mode.FAULT and not mock.world.arm.holding:
            toppled = abs(mock.world.pose[2]) > 0.7 * min(0.7, math.radians(robot.body.floor_tilt_deg))
            seen["real falls" if toppled else f"false {name_of(Cause(state.cause))}"] += 1
        before = state.mode

    env.link.listeners.append(watch)
    push()
    while mock.time < seconds:
        try:
            Driver(env).drive()
        except hil.RobotError:
            seen["refusals"] += 1
    return seen
