"""Short stretches of a recording, and what a profile predicts for them from the duties alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hil.link.messages import Mode
from hil.recording.reader import Recording
from sim.jit import kernel
from sim.model.motors import TICK_S
from sim.model.plant import Motion, plant_of, rim_mass, tick
from sim.model.profile import RobotProfile
from sim.model.sensors import GYRO_LAG_S, odometry

HORIZON_S = 0.2
WARM_UP = 4  # rows over which the model is pulled along, to find the speed and the backlash's state
SEGMENTS_MAX = 1200  # more add time and no accuracy
X, TILT, RATE, SPEED, DUTY, SWITCH, VOLTS = range(7)


@dataclass(frozen=True)
class Segments:
    """`rows[segment, row, column]`: WARM_UP rows, the start, then the horizon. Tilt is the IMU's own."""

    rows: np.ndarray
    times: np.ndarray  # of each start, with recordings laid end to end
    balance_points: np.ndarray  # as hold had learned them
    delays_ms: np.ndarray

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> Self:
        """From unbroken runs under host control, where the duty is known exactly."""
        dt = recordings[0].robot.dt
        length = WARM_UP + 1 + round(HORIZON_S / dt)
        windows, times, offset = [], [], 0.0
        for recording in recordings:
            ticks = recording.ticks
            follows = np.abs(np.diff(ticks["time_s"], prepend=-1) - dt) < dt / 2
            breaks = np.cumsum(~(follows & (ticks["mode"] == Mode.HOST)), dtype=np.int32)
            starts = np.flatnonzero(breaks[length:] == breaks[:-length]) + 1
            starts = starts[:: max(3, len(starts) * len(recordings) // SEGMENTS_MAX + 1)]
            windows.append(ticks[starts[:, None] + np.arange(length)])
            times.append(offset + ticks["time_s"][starts + WARM_UP])
            offset += ticks["time_s"][-1]
        w = np.concatenate(windows)
        columns = w["x"], w["theta"] + w["balance_point"], w["theta_dot"], w["x_dot"], w["duty"]
        rows = np.stack([*columns, w["delay_ms"] / 1000 % dt, w["battery_v"]], axis=-1).astype(np.float64)
        return cls(rows, np.concatenate(times), w["balance_point"][:, WARM_UP], w["delay_ms"][:, WARM_UP])

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(*(values[mask] for values in vars(self).values()))

    def predict(self, robot: RobotProfile, balance_points: Any = None) -> np.ndarray:
        """X, TILT and RATE for every row. In the warm-up each is from the row before; later, from the start."""
        if balance_points is None:
            balance_points = np.radians(robot.calibration.balance_point_deg)
        predicted = np.empty((*self.rows.shape[:2], 3))
        offsets = np.full(len(self), balance_points, np.float64)
        _predict(plant_of(robot), self.rows, offsets, round(robot.dt / TICK_S), predicted)
        return predicted

    def errors(self, robot: RobotProfile, balance_points: Any = None) -> np.ndarray:
        return np.asarray(self.predict(robot, balance_points) - self.rows[..., :3])


@kernel
def _predict(plants: Any, segments: Any, balance_points: Any, ticks: int, predicted: Any) -> None:
    p = plants[0]
    felt_mass, dt = rim_mass(p), ticks * TICK_S
    for n in range(len(segments)):
        rows, offset = segments[n], balance_points[n]
        x, tilt, rate, speed, duty = rows[0, X], rows[0, TILT], rows[0, RATE], rows[0, SPEED], rows[0, DUTY]
        gap = p.slack * np.sign(duty)
        motion = Motion((x - gap, speed, tilt - offset, rate), speed - p.radius * rate, gap, duty)
        predicted[n, 0] = x, tilt, rate
        for row in range(1, len(rows)):
            p.battery_v = rows[row, VOLTS]
            before = motion
            for k in range(ticks):
                before = motion
                old_share = min(max(rows[row, SWITCH] / TICK_S - k, 0), 1)
                motion = tick(p, felt_mass, motion, rows[row - 1, DUTY], rows[row, DUTY], old_share)
            x, speed, tilt, rate = motion.body
            seen = odometry(motion), tilt + offset, rate - GYRO_LAG_S / TICK_S * (rate - before.body[3])
            predicted[n, row] = seen
            if row <= WARM_UP:
                ahead, leaning, turning = (
                    rows[row, X] - seen[0],
                    rows[row, TILT] - seen[1],
                    rows[row, RATE] - seen[2],
                )
                faster = 0.6 * ahead / dt
                body = x + ahead, speed + faster, tilt + leaning, rate + turning
                motion = Motion(body, motion.rotor_speed + faster - p.radius * turning, motion.gap, motion.duty)
