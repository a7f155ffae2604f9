"""Simulated robots as a back end: the mapping from force to duty, the link's delay, the plant and the sensors."""

import math
from typing import Any

import numpy as np

from sim.envs.table import PUSH_DRAWS, ROW, SENSOR_DRAWS, Mask, Table, random_counter
from sim.jit import kernel
from sim.model import noise
from sim.model.dynamics import GRAVITY, Turning
from sim.model.limits import Envelope, breach
from sim.model.motors import TICK_S, Drive, wheel_duties
from sim.model.plant import Gear, Motion, rim_speeds, tick
from sim.model.profile import RobotProfile
from sim.model.randomise import Spread, draw_plants
from sim.model.sensors import Estimate, sense, wander
from sim.tasks.task import Task

POOL = 2048  # plants drawn at each seeding; every episode takes one of them
IN_FLIGHT = 8  # commands remembered, which covers the longest delay at the fastest rate
PUSH_S = 0.1
# How far from rest at home hold leaves the robot, in the order of an Estimate. The last three are for those that steer.
SETTLED = {"x": 0.0, "x_dot": 0.07, "theta": 0.025, "theta_dot": 0.4, "y": 0.1, "heading": 2.0, "turn_rate": 0.2}

_COPY = np.dtype(
    [
        *((name, np.int64) for name in ("plant", "push_ticks")),
        *((name, np.float64) for name in ("tilt_error", "push", "balance_point")),
        ("body", np.float64, 4),
        ("yaw", np.float64, 2),
        ("gears", np.float64, (2, len(Gear._fields))),
        ("seen", np.float64, len(Estimate._fields)),
        ("sent", np.float64, (IN_FLIGHT, 2)),  # duties, newest first
    ]
)


class Robots:
    def __init__(self, robot: RobotProfile, task: Task, copies: int, spread: Spread) -> None:
        self._robot, self._task, self._spread = robot, task, spread
        pushes = task.disturbances.push_ns / PUSH_S, robot.dt / task.disturbances.push_every_s
        self._constants = tuple(Drive.of(robot)), tuple(task.envelope(robot)), round(robot.dt / TICK_S), *pushes
        self._step = _step_turning if task.steers else _step_straight
        self._settled = np.array(list(SETTLED.values())) * ([1] * 4 + [task.steers] * 3)
        self._copies = np.zeros(copies, _COPY)

    def seed(self, rng: np.random.Generator) -> None:
        self._plants = draw_plants(self._robot, self._spread, POOL, rng, self._task.disturbances, self._task.steers)

    def restart(self, table: Table, mask: Mask, start: dict[str, float]) -> None:
        given = np.array([start.get(name, math.nan) for name in SETTLED])
        _restart(self._settled, given, self._plants, self._copies, table, mask)

    def step(self, table: Table) -> None:
        self._step(self._constants, self._plants, self._copies, table)


# Each is compiled with only the branches that it takes.
@kernel
def _step_straight(constants: Any, plants: Any, copies: Any, table: Any) -> None:
    for i in range(len(copies)):
        _step(constants, plants[copies[i].plant], None, copies[i], table, i)


@kernel
def _step_turning(constants: Any, plants: Any, copies: Any, table: Any) -> None:
    for i in range(len(copies)):
        p = plants[copies[i].plant]
        _step(constants, p, Turning(p.yaw_inertia, p.swing), copies[i], table, i)


@kernel
def _step(constants: Any, p: Any, turning: Turning | None, s: Any, table: Any, i: int) -> None:
    drive, envelope, ticks, push_max, push_chance = constants
    steers, n = turning is not None, random_counter(table, i)
    seen, motion = _load(s)
    for k in range(IN_FLIGHT - 1, 0, -1):
        s.sent[k, 0], s.sent[k, 1] = s.sent[k - 1, 0], s.sent[k - 1, 1]
    left, right = table[ROW.force_left, i], table[ROW.force_right, i]
    s.sent[0, 0], s.sent[0, 1] = wheel_duties(
        Drive(*drive), steers, left, right, seen.speed, seen.tilt_rate, seen.turn_rate, p.battery_v
    )
    table[ROW.duty, i] = int((s.sent[0, 0] + s.sent[0, 1]) / 2)

    if push_max and abs(noise.uniform(n + PUSH_DRAWS)) < push_chance:
        s.push, s.push_ticks = push_max * noise.uniform(n + PUSH_DRAWS + 1), round(PUSH_S / TICK_S)
    s.tilt_error = wander(p, s.tilt_error, noise.normal(n + SENSOR_DRAWS), ticks * TICK_S)
    pitch_noise = p.gyro_noise * noise.normal(n + SENSOR_DRAWS + 1)
    yaw_noise = p.gyro_noise * noise.normal(n + SENSOR_DRAWS + 2) if steers else 0.0
    behind = min(int(p.delay / (ticks * TICK_S)), IN_FLIGHT - 2)
    arrival = p.delay / TICK_S - behind * ticks
    old, new = (s.sent[behind + 1, 0], s.sent[behind + 1, 1]), (s.sent[behind, 0], s.sent[behind, 1])
    for k in range(ticks):
        before = motion
        motion = tick(p, turning, motion, old, new, min(max(arrival - k, 0), 1), s.push * (s.push_ticks > k))
        seen = sense(p, seen, before, motion, s.tilt_error - s.balance_point, pitch_noise, yaw_noise)
        if not table[ROW.cause, i]:
            table[ROW.cause, i] = breach(Envelope(*envelope), seen)
    s.push_ticks -= ticks
    _store(p, s, seen, motion, table, i)


@kernel
def _restart(settled: Any, given: Any, plants: Any, copies: Any, table: Any, mask: Any) -> None:
    for i in range(len(mask)):
        if not mask[i]:
            continue
        s, n = copies[i], int(table[ROW.stream, i]) - 2
        s.plant = int((noise.uniform(n) + 1) / 2 * len(plants))
        p = plants[s.plant]
        s.tilt_error, gap = p.tilt_noise * noise.normal(n - 1), p.slack * noise.uniform(n - 2)
        for k in range(len(settled)):
            s.seen[k] = settled[k] * noise.uniform(n - 3 - k) if math.isnan(given[k]) else given[k]
        true = _load(s)[0]
        # On a slope it must lean uphill, and hold has learned that as its balance point.
        downhill = p.downhill_ahead * math.cos(true.heading) + p.downhill_left * math.sin(true.heading)
        s.balance_point = -downhill * p.radius / (p.moment * GRAVITY)
        body = true.x, true.speed, true.tilt + s.balance_point, true.tilt_rate
        left, right = rim_speeds(p, body, true.turn_rate)
        motion = Motion(body, (true.heading, true.turn_rate), Gear(left, gap, 0.0, 0.0), Gear(right, gap, 0.0, 0.0))
        s.sent[:] = s.push_ticks = 0
        tilt = true.tilt + p.tilt_bias + s.tilt_error
        _store(
            p,
            s,
            Estimate(true.x, true.speed, tilt, true.tilt_rate, true.y, true.heading, true.turn_rate),
            motion,
            table,
            i,
        )


@kernel
def _load(s: Any) -> tuple[Estimate, Motion]:
    seen, body, gears = s.seen, s.body, s.gears
    return Estimate(seen[0], seen[1], seen[2], seen[3], seen[4], seen[5], seen[6]), Motion(
        (body[0], body[1], body[2], body[3]),
        (s.yaw[0], s.yaw[1]),
        Gear(gears[0, 0], gears[0, 1], gears[0, 2], gears[0, 3]),
        Gear(gears[1, 0], gears[1, 1], gears[1, 2], gears[1, 3]),
    )


@kernel
def _store(p: Any, s: Any, seen: Estimate, motion: Motion, table: Any, i: int) -> None:
    """Keep a copy's state, and report its signals."""
    for k in range(len(seen)):
        s.seen[k] = seen[k]
    for k in range(4):
        s.body[k], s.gears[0, k], s.gears[1, k] = motion.body[k], motion.left[k], motion.right[k]
    s.yaw[0], s.yaw[1] = motion.yaw

    table[ROW.x, i] = seen.x
    table[ROW.x_dot, i] = seen.speed
    table[ROW.theta, i] = seen.tilt
    table[ROW.theta_dot, i] = seen.tilt_rate
    table[ROW.y, i] = seen.y
    table[ROW.heading, i] = seen.heading
    table[ROW.turn_rate, i] = seen.turn_rate
    table[ROW.duty_left, i] = motion.left.duty
    table[ROW.duty_right, i] = motion.right.duty
    table[ROW.balance_point, i] = p.balance_point + s.balance_point
    table[ROW.battery_v, i] = p.battery_v
