"""The mock's true physics: the pendulum of `sim` on two wheels, with what that model leaves out.

Each wheel has its own motor, with inductance, a springy gearbox whose friction grows with load, and a
tyre that can slip. The floor resists rolling, and a hand can hold, carry or push the robot.
"""

import math
from typing import Any

import numpy as np

from sim import noise
from sim.drive import DUTY_MAX, duty_to_share
from sim.dynamics import GRAVITY, Pendulum, rim_response, rk4, sincos
from sim.jit import kernel
from sim.sensors import GYRO_LAG_S
from sim.task import clip

STEP_S = 0.00025
WINDING_LAG_S = 0.001
GEAR_RAD_S = 450.0  # how fast the gearbox's spring rings
GEAR_LOSS = 0.06
TYRE_GRIP = 0.9
ROLLING_LOSS = 0.008
FREE, FINGERS, FIST = range(3)  # grips: none, lightly at the top, and firmly

WORLD = np.dtype(
    [
        *((name, np.float64) for name in ("time", "x", "speed", "tilt", "tilt_rate", "yaw", "yaw_rate")),
        *((name, np.float64) for name in ("height", "climb", "volts")),
        # Left and right, at the rim and relative to the body.
        *((name, np.float64, 2) for name in ("turned", "free_at", "rotor_speed", "gap", "pull", "strength", "drag")),
        *((name, np.int64, 2) for name in ("position", "counted", "blocked", "loose")),
        # For each side, which channel serves it and with what sign.
        *((name, np.int64, 2) for name in ("motor_channel", "motor_sign", "encoder_channel", "encoder_sign")),
        *((name, np.float64) for name in ("track", "top", "floor_tilt", "divider", "supply")),
        *((name, np.float64) for name in ("imu_height", "imu_pitch", "gyro_gain")),
        ("imu_axes", np.float64, (3, 3)),
        ("felt", np.float64, 6),  # forward, left and up: specific force, then rates
        ("imu_bias", np.float64, 6),
        *((name, np.float64) for name in ("hand_x", "hand_tilt", "hand_yaw", "tremble", "push")),
        *((name, np.float64) for name in ("want_x", "want_tilt", "want_height")),
        *((name, np.int64) for name in ("grip", "standing", "falls", "frozen", "single_channel", "counter")),
    ]
)


@kernel
def advance(worlds: Any, plants: Any, all_wires: Any, seconds: float) -> None:
    w, p, wires = worlds[0], plants[0], all_wires[0]
    steps = int(seconds / STEP_S + 0.999)
    dt = seconds / steps
    body = Pendulum(p.mass, p.moment, p.inertia, GRAVITY, p.radius, 0.0, 0.0)
    ahead, pitch = rim_response(body)
    sprung_mass = 0.5 / (ahead - p.radius * pitch + 1 / p.rotor)
    yaw_inertia = p.mass * w.track**2 / 8
    for _ in range(steps):
        left, left_draw = _wheel(w, p, wires, 0, sprung_mass, dt)
        right, right_draw = _wheel(w, p, wires, 1, sprung_mass, dt)
        w.volts = p.battery_v * w.supply - p.sag * (left_draw + right_draw)
        force, torque, twist = _outside(w, p, yaw_inertia, dt)
        before = w.speed, w.tilt_rate, w.climb
        w.x, w.speed, w.tilt, w.tilt_rate = rk4(
            body,
            (w.x, w.speed, w.tilt, w.tilt_rate),
            force + left + right,
            torque - (left + right) * p.radius,
            dt,
        )
        w.yaw_rate += (twist + (right - left) * w.track / 2) / yaw_inertia * dt
        w.yaw += w.yaw_rate * dt
        w.climb += (36 * (w.want_height - w.height) - 12 * w.climb) * dt
        w.height += w.climb * dt
        w.time += dt
        _feel(w, (w.speed - before[0]) / dt, (w.tilt_rate - before[1]) / dt, (w.climb - before[2]) / dt, dt)
    _sample(w, p, wires)


@kernel
def _wheel(w: Any, p: Any, wires: Any, side: int, sprung_mass: float, dt: float) -> tuple[float, float]:
    """Move one motor. Returns its push on the robot, and its load on the battery."""
    channel = w.motor_channel[side]
    share = w.motor_sign[side] * duty_to_share(wires.duty[channel] * DUTY_MAX, p.dead_band)
    powered = wires.driven[channel] != 0 and w.supply > 0
    pull = (share * w.volts * p.force_per_volt - p.back_emf * w.rotor_speed[side]) * w.strength[side] / 2
    w.pull[side] += (pull * powered - w.pull[side]) * dt / WINDING_LAG_S

    rim_speed = w.speed + (side - 0.5) * w.track * w.yaw_rate - p.radius * w.tilt_rate
    closing = w.rotor_speed[side] - rim_speed
    stiffness = sprung_mass * GEAR_RAD_S**2
    traction = TYRE_GRIP * p.mass * GRAVITY / 2 * (w.height < 0.003)
    w.gap[side] = clip(w.gap[side] + closing * dt, p.slack + traction / stiffness)
    squeeze = w.gap[side] - clip(w.gap[side], p.slack)
    push = clip(stiffness * squeeze + 1.5 * sprung_mass * GEAR_RAD_S * closing, traction)
    push *= push * squeeze > 0  # teeth cannot pull

    friction = p.friction * w.drag[side] / 2 + GEAR_LOSS * abs(push)
    speed = w.rotor_speed[side]
    speed += (w.pull[side] - push - p.viscous / 2 * speed) * dt / (p.rotor / 2)
    if not w.blocked[side]:
        w.free_at[side] = w.turned[side]
    elif abs(w.turned[side] + speed * dt - w.free_at[side]) > p.slack:  # a blocked rotor has only its backlash
        speed = 0.0
    w.rotor_speed[side] = speed - clip(speed, friction * dt / (p.rotor / 2))
    w.turned[side] += w.rotor_speed[side] * dt

    moved = math.floor(w.turned[side] / p.metres_per_edge) - w.position[side]
    w.position[side] += moved
    if not w.loose[side]:
        w.counted[side] += abs(moved) if w.single_channel else moved * w.encoder_sign[side]
    return push, w.pull[side] * share


@kernel
def _outside(w: Any, p: Any, yaw_inertia: float, dt: float) -> tuple[float, float, float]:
    """Force, pitch torque and yaw torque from the floor, a push and the hand."""
    force = w.push - ROLLING_LOSS * p.mass * GRAVITY * clip(w.speed / 0.01, 1.0)
    torque, twist = w.push * p.moment / p.mass, 0.0
    sunk = w.tilt - clip(w.tilt, w.floor_tilt)
    if sunk != 0 and w.height < 0.003:
        torque -= p.inertia * (10_000 * sunk + 150 * w.tilt_rate)
        force -= 0.3 * p.mass * GRAVITY * clip(w.speed / 0.02, 1.0)
        twist -= 20 * yaw_inertia * w.yaw_rate
        w.falls += w.standing
        w.standing = 0
    if w.grip == FREE:
        return force, torque, twist

    w.hand_x += clip(4 * (w.want_x - w.hand_x), 0.3) * dt
    w.hand_tilt += clip(6 * (w.want_tilt - w.hand_tilt), 1.6) * dt
    shake = w.tremble * (0.4 * sincos(50 * w.time)[0] + 0.6 * sincos(11 * w.time)[0])
    off_x, off_tilt, off_yaw = w.hand_x - w.x, w.hand_tilt + shake - w.tilt, w.hand_yaw - w.yaw
    if w.grip == FIST:
        force += p.mass * (900 * off_x - 60 * w.speed)
        torque += p.inertia * (900 * off_tilt - 60 * w.tilt_rate) - p.moment * GRAVITY * sincos(w.tilt)[0]
        return force, torque, twist + yaw_inertia * (400 * off_yaw - 40 * w.yaw_rate)
    fingers = p.mass * (100 * (off_x + w.top * off_tilt) - 6 * (w.speed + w.top * w.tilt_rate))
    torque += fingers * w.top + 1.5 * p.moment * GRAVITY * off_tilt
    return force + fingers, torque, twist + yaw_inertia * (30 * off_yaw - 5 * w.yaw_rate)


@kernel
def _feel(w: Any, accel: float, pitch_accel: float, climb_accel: float, dt: float) -> None:
    sin, cos = sincos(w.tilt + w.imu_pitch)
    weight = GRAVITY + climb_accel
    now = (
        (accel * cos - weight * sin + w.imu_height * pitch_accel) / GRAVITY,
        w.speed * w.yaw_rate / GRAVITY,
        (accel * sin + weight * cos - w.imu_height * w.tilt_rate**2) / GRAVITY,
        -w.yaw_rate * sin,
        w.tilt_rate,
        w.yaw_rate * cos,
    )
    for i in range(6):
        w.felt[i] += (now[i] - w.felt[i]) * (dt / GYRO_LAG_S)


@kernel
def _sample(w: Any, p: Any, wires: Any) -> None:
    for side in range(2):
        wires.edges[w.encoder_channel[side]] = w.counted[side]
    wires.battery_pin_v = max(w.volts, 0.0) / w.divider
    if w.frozen:
        return
    rattle = 0.004 + 0.03 * abs(w.rotor_speed[0])
    for i in range(3):
        accel = w.imu_bias[i] + rattle * noise.normal(w.counter + i)
        gyro = w.imu_bias[3 + i] + p.gyro_noise * noise.normal(w.counter + 3 + i)
        for k in range(3):
            accel += w.imu_axes[i, k] * w.felt[k]
            gyro += w.imu_axes[i, k] * w.felt[3 + k] * w.gyro_gain
        wires.accel_g[i], wires.gyro_dps[i] = accel, math.degrees(gyro)
    w.counter += 6
