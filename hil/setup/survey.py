"""Finding out how a robot is really put together. `doctor` compares this with the profile; `calibrate` stores it."""

import math
from dataclasses import dataclass

import numpy as np

from hil.link.messages import TEST_DUTY_MAX, Pose
from hil.setup.bench import LYING_RAD, Bench, Reading
from sim.drive import DUTY_MAX, Drive
from sim.errors import RobotError
from sim.profile import DIRECTIONS

SIDES = ("left", "right")
APART = math.cos(math.radians(17))  # two poses closer than this are the same one
PULSE_M = 0.015
PULSE_RAD = 0.15  # enough turning to show that a wheel moved, even with no encoder
TOPPLED_RAD = 0.4
RAMP_PER_S = 200  # duty


@dataclass(frozen=True)
class Channel:
    """What the left or right pins' motor turned out to be. None is for what gave no sign."""

    side: int | None
    motor_sign: int
    encoder: int | None  # the channel that counted
    encoder_sign: int


def find_mounting(bench: Bench) -> np.ndarray:
    """Rows: the robot's forward, left and up, in the IMU's axes."""
    bench.ask("Lay the robot on its back, on the floor, and let go.", Pose.LIE)
    lying = bench.rest("lying still", lambda _: True, LYING_RAD)
    bench.ask("Stand it on its wheels, and hold it upright.", Pose.UPRIGHT)
    upright = bench.rest("held upright", lambda up: up @ lying < APART and np.abs(up).max() > APART)
    bench.ask("Tilt it forward by 25 degrees or more, and hold it there.", Pose.FORWARD)
    tilted = bench.rest("tilted forward", lambda up: up @ upright < APART)

    up = _nearest_axis(upright)
    forward = _nearest_axis(-(tilted - up * (tilted @ up)))
    if lying @ forward < 0.2:
        raise RobotError(
            "The robot was tilted the same way as it lay, or sideways. Choose which side is its front, and start "
            "again: first on its back, then upright, then forward."
        )
    return np.array([forward, np.cross(up, forward), up])


def imu_axes(mounting: np.ndarray) -> tuple[str, ...]:
    names = {vector: name for name, vector in DIRECTIONS.items()}
    return tuple(names[tuple(column)] for column in mounting.T.astype(int))


def find_channels(bench: Bench, mounting: np.ndarray) -> list[Channel]:
    """Roll each wheel a little on the floor. The body pitches against the wheel, and turns away from its side."""
    bench.ask("Hold it upright on the floor, lightly and by the top. Each wheel will twitch.", Pose.UPRIGHT)
    channels = []
    for motor in range(2):
        bench.rest("held upright", lambda up: up @ mounting[2] > APART)
        (pitch, yaw), moved = _pulse(bench, mounting, motor, 1)
        (pitch_back, yaw_back), _ = _pulse(bench, mounting, motor, -1)
        sign = -int(np.sign(pitch - pitch_back))
        side = int((yaw - yaw_back) * sign > 0) if abs(yaw - yaw_back) > 0.02 else None
        encoder = int(np.argmax(np.abs(moved)))
        counted = abs(moved[encoder]) * bench.robot.metres_per_edge > PULSE_M / 2
        encoder_sign = 1 if bench.robot.pins.single_channel else sign * int(np.sign(moved[encoder]))
        channels.append(Channel(side, sign, encoder if counted else None, encoder_sign))
    return channels


def find_edges_per_turn(bench: Bench, distance_m: float) -> float:
    robot = bench.robot
    bench.ask(
        f"Keeping it upright, roll it straight forward by {distance_m:g} m along a ruler, and hold it there.",
        Pose.ROLL,
        distance_m,
    )
    moves: list[np.ndarray] = []

    def arrived(window: list[Reading]) -> bool:
        moves.extend(reading.moved for reading in (window[-1:] if moves else window))
        in_all, lately = (
            np.abs(np.sum(part, axis=0)) * robot.metres_per_edge for part in (moves, moves[-len(window) :])
        )
        return bool(in_all.min() > distance_m / 8 and lately.max() < 0.015)

    bench.wait("rolled and then held still", arrived, 1.5)
    edges = np.array(moves)
    if robot.pins.single_channel:  # where a trembling hand adds edges too, so a crawl does not count
        speeds = np.convolve(edges.mean(1), np.ones(9) / 9, "same") * robot.metres_per_edge / robot.dt
        edges = edges[speeds > 0.012]
    rolled = edges.sum(0)
    return float(np.abs(rolled).mean() * 2 * math.pi * robot.wheels.radius_m / distance_m)


def find_dead_band(bench: Bench) -> float:
    """Free wheels' speed is a straight line in duty. Where it meets zero is the dead band plus friction."""
    bench.ask("Lift it off the floor. The wheels will spin.", Pose.LIFT)
    climbs: list[float] = []

    def lifted(window: list[Reading]) -> bool:
        weight = np.linalg.norm([reading.accel for reading in window], axis=1)
        climbs.append(abs(np.cumsum(weight - weight.mean())).max() * 9.81 * bench.robot.dt)
        return max(climbs) > 0.06 > climbs[-1]

    bench.wait("lifted", lifted, 1.0)
    steps = round(0.3 / bench.robot.dt)
    duties, speeds = np.linspace(0.15, 1, 8) * TEST_DUTY_MAX, []
    turned = np.zeros(3)
    for duty in duties.round().astype(int):
        readings = []
        for _ in range(2 * steps):
            readings.append(bench.drive((duty, duty)))
            turned += (readings[-1].gyro - bench.gyro_bias) * bench.robot.dt
            if np.abs(turned).max() > TOPPLED_RAD:
                bench.coast()
                raise RobotError("The robot moved while its wheels spun. Start again, and keep it off the floor.")
        speeds.append(np.abs(np.sum([reading.moved for reading in readings[steps:]], axis=0)).mean())
    bench.coast()
    turning = np.array(speeds) > 0.1 * max(speeds)
    if turning.sum() < 2:
        raise RobotError("The wheels hardly turn even at high duty. Charge the battery, and run `hil doctor`.")
    slope, offset = np.polyfit(duties[turning] / DUTY_MAX, np.array(speeds)[turning], 1)
    drive = Drive.of(bench.robot)
    friction = drive.friction / (drive.force_per_volt * bench.link.state.battery_mv / 1000)
    return float((-offset / slope - friction) / (1 - friction))


def _pulse(bench: Bench, mounting: np.ndarray, motor: int, sign: int) -> tuple[np.ndarray, np.ndarray]:
    """Raise one duty until the wheel has rolled a little. Returns the pitch and yaw, and the edges."""
    turned, moved, duty = np.zeros(2), np.zeros(2, int), 0.0
    bench.read()
    while duty < TEST_DUTY_MAX and np.abs(moved).max() * bench.robot.metres_per_edge < PULSE_M:
        duty += RAMP_PER_S * bench.robot.dt
        reading = bench.drive((sign * int(duty) * (motor == 0), sign * int(duty) * (motor == 1)))
        turned += mounting[1:] @ (reading.gyro - bench.gyro_bias) * bench.robot.dt
        moved += reading.moved
        if np.abs(turned).max() > PULSE_RAD:
            break
    for _ in range(round(0.15 / bench.robot.dt)):
        bench.drive((0, 0))
    bench.coast()
    return turned, moved


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    axis = np.argmax(np.abs(vector))
    return np.asarray(np.eye(3)[axis] * np.sign(vector[axis]))
