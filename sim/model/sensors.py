"""What the firmware's estimator makes of a motion, modelled statistically."""

import math
from typing import Any

from sim.jit import kernel
from sim.model.dynamics import State
from sim.model.motors import TICK_S
from sim.model.plant import Motion

SPEED_SMOOTHING = 0.4  # the share of each tick's odometry that enters the speed; the firmware's too
GYRO_LAG_S = 0.0028  # of the MPU-6050's 98 Hz filter
TILT_MEMORY_S = 1.0  # how long an error of the tilt estimate lasts


@kernel
def odometry(motion: Motion) -> float:
    """Position as the encoders tell it. They sit on the rotors, behind the backlash."""
    return float(motion.body[0] + motion.gap)


@kernel
def sense(p: Any, seen: State, before: Motion, now: Motion, tilt_error: float, gyro_error: float) -> State:
    """The estimate after one more device tick."""
    tilt = now.body[2] + p.tilt_bias + tilt_error
    turned = odometry(now) - p.radius * now.body[2]
    x = math.floor(turned / p.metres_per_edge + 0.5) * p.metres_per_edge + p.radius * now.body[2]
    speed = seen[1] + SPEED_SMOOTHING * ((x - seen[0]) / TICK_S - seen[1])
    tilt_rate = now.body[3] - GYRO_LAG_S / TICK_S * (now.body[3] - before.body[3]) + gyro_error
    return x, speed, tilt, tilt_rate


@kernel
def wander(p: Any, tilt_error: float, shock: float, dt: float) -> float:
    """The tilt estimate's error `dt` later, given a standard normal `shock`."""
    fading = dt / TILT_MEMORY_S
    return float(tilt_error * (1 - fading) + p.tilt_noise * math.sqrt(2 * fading) * shock)
