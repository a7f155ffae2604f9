"""How the IMU is mounted, and its accelerometer's offset, from three poses."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from hil.link.messages import Prompt
from hil.setup.bench import LYING_RAD, Bench, Reading
from sim.errors import RobotError
from sim.model.profile import DIRECTIONS

APART_G = 0.3  # between the readings of two poses 17 degrees apart; an offset cancels in this difference
ALIGNED = 0.87  # of an upright reading lies along one axis; offsets of 0.2 g leave 0.94
SIDEWAYS_G = 0.25  # the axle is level in all three poses, so its reading changes by less than this
BLOCK_S, BLOCK_RAD = 0.4, 0.1  # readings are averaged for this long, and used if the robot turned less than this
BLOCK_ERROR_G = 0.01  # what a trembling hand leaves in such an average
SCALE_ERROR, DRIFT_RAD_S = 0.02, 0.002  # a usual error of each sensor's scale, and of the gyro's bias as it warms
MISFIT_G = 0.04  # beyond this the robot was also swung or rolled, and the fit means nothing


@dataclass(frozen=True)
class Mounting:
    axes: np.ndarray  # rows: the robot's forward, left and up, in the IMU's axes
    upright: np.ndarray  # what the accelerometer read upright, in its own axes
    offset_g: np.ndarray | None  # forward, left and up

    @property
    def imu_axes(self) -> tuple[str, ...]:
        names = {vector: name for name, vector in DIRECTIONS.items()}
        return tuple(names[tuple(column)] for column in self.axes.T.astype(int))

    def is_upright(self, accel: np.ndarray) -> bool:
        return not _apart(accel, self.upright)


def find_mounting(bench: Bench) -> Mounting:
    """The forward tilt alone decides which side is the front, so a robot that already lies on its face will do."""
    bench.ask("Lay the robot on its back, on the floor, and let go.", Prompt.LIE)
    lying = bench.rest("lying still", lambda _: True, LYING_RAD)
    with bench.logging() as readings:
        bench.wait("read", lambda _: True, BLOCK_S)
        bench.ask("Stand it on its wheels, and hold it upright.", Prompt.UPRIGHT)
        upright = bench.rest("held upright", lambda accel: _apart(accel, lying) and _along_an_axis(accel))
        bench.ask("Tilt it forward by 25 degrees or more, and hold it there.", Prompt.FORWARD)
        tilted = bench.rest("tilted forward", lambda accel: _apart(accel, upright))

    up, change = _nearest_axis(upright), upright - tilted
    forward = _nearest_axis(change - up * (change @ up))
    axes = np.array([forward, np.cross(up, forward), up])
    if abs((lying - upright) @ axes[1]) > SIDEWAYS_G:
        raise RobotError(
            "The robot lay on its side, or was tilted sideways. Keep both wheels on the floor, and start "
            "again: first on its back, then upright, then forward."
        )
    return Mounting(axes, upright, _offset(bench, readings, axes))


def _offset(bench: Bench, readings: list[Reading], axes: np.ndarray) -> np.ndarray | None:
    """As the robot pitches, the readings follow a circle about the offset, and the gyro tells how far round."""
    size, dt = bench.steps(BLOCK_S), bench.robot.dt
    readings = readings[: len(readings) // size * size]
    accels = (np.array([reading.accel for reading in readings]) @ axes.T).reshape(-1, size, 3).mean(1)
    rates = (np.array([reading.gyro for reading in readings]) - bench.gyro_bias) @ axes[1]
    pitches = (np.cumsum(rates) * dt).reshape(-1, size)
    calm = np.flatnonzero(np.ptp(pitches, axis=1) < BLOCK_RAD)
    forward, left, up = accels[calm].T
    pitch, times = pitches[calm].mean(1), calm * BLOCK_S

    def errors(unknowns: np.ndarray) -> np.ndarray:
        forward_offset, up_offset, first, forward_scale, up_scale, gyro_scale, drift = unknowns
        tilt = first + (1 + gyro_scale * SCALE_ERROR) * pitch + drift * DRIFT_RAD_S * times
        ahead = forward_offset - (1 + forward_scale * SCALE_ERROR) * np.sin(tilt) - forward
        above = up_offset + (1 + up_scale * SCALE_ERROR) * np.cos(tilt) - up
        return np.concatenate([ahead / BLOCK_ERROR_G, above / BLOCK_ERROR_G, unknowns[3:]])

    fit = least_squares(errors, [0, 0, np.arctan2(-forward[0], up[0]), 0, 0, 0, 0], loss="soft_l1")
    if np.sqrt(np.mean(fit.fun**2)) * BLOCK_ERROR_G > MISFIT_G:
        return None
    return np.array([fit.x[0], np.median(left), fit.x[1]])


def _apart(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.linalg.norm(first - second) > APART_G)


def _along_an_axis(accel: np.ndarray) -> bool:
    return bool(np.abs(accel).max() > ALIGNED * np.linalg.norm(accel))


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    axis = np.argmax(np.abs(vector))
    return np.asarray(np.eye(3)[axis] * np.sign(vector[axis]))
