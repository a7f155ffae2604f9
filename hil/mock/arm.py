"""Where the hand is and how firmly it holds: a mocap body, welded softly or firmly to the robot's top."""

import math
from typing import Any

import numpy as np

from sim.jit import kernel
from sim.model.dynamics import GRAVITY, clip
from sim.model.profile import RobotProfile

LIGHT_RAD_S, RIGID_RAD_S = 10.0, 70.0  # at which the robot's mass would swing in the grip
DAMPING_RATIO = 0.7
STEADYING = 1.5  # even a light grip resists a tilt this much more than gravity helps it
AXES = ("x", "y", "height", "heading", "tilt")
X, Y, HEIGHT, HEADING, TILT = range(5)
SPEEDS_MAX = (0.3, 0.3, 0.4, 1.0, 1.6)  # m/s and rad/s
ARRIVED = (0.01, 0.01, 0.002, 0.02, 0.01)
REACH_RAD_S = 8.0
ON_FLOOR_M = 0.001


class Arm:
    """`place` and `target` hold AXES. Height is the wheels' above the floor."""

    def __init__(self, robot: RobotProfile, model: Any, data: Any, tremble_deg: float) -> None:
        self.holding = False
        self.tremble = math.radians(tremble_deg)
        self._motion = np.zeros((3, len(AXES)))
        self.target, self.place, self._speeds = self._motion
        self._robot, self._model, self._data = robot, model, data
        self._views = data.qpos, data.mocap_pos[0], data.mocap_quat[0]

    def angles(self) -> tuple[float, float]:
        """The robot's heading, and its tilt from the floor's normal."""
        w, x, y, z = self._views[0][3:7].tolist()
        heading = math.atan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))
        return heading, math.atan2(2 * (w * y - x * z), 1 - 2 * (x * x + y * y))

    def grasp(self, grip: float) -> None:
        """Take hold of the robot where it is, or change the grip: 0 is light and 1 is rigid."""
        if not self.holding:
            x, y, z = self._views[0][:3]
            self.target[:] = self.place[:] = x, y, z - self._robot.wheels.radius_m, *self.angles()
            self._speeds[:] = 0
        body, weld = self._model.body("body"), self._model.equality("grip")
        mass, frequency = body.subtreemass[0], LIGHT_RAD_S * (RIGID_RAD_S / LIGHT_RAD_S) ** grip
        stiffness, top = mass * frequency**2, self._robot.body.height_m
        toppling = mass * GRAVITY * max(self._robot.body.com_height_m, top / 3)
        twisting = STEADYING * toppling + stiffness * grip * max(top, self._robot.wheels.track_m) ** 2 / 4

        # MuJoCo gives a weld's stiffness relative to the body's inverse mass, and measures its turning in half angles.
        impedance = 0.1 + 0.6 * grip
        spring = stiffness * (1 - impedance) * body.invweight0[0]
        weld.solimp[:2] = impedance
        weld.solref[:] = -spring, -spring * 2 * DAMPING_RATIO / frequency
        weld.data[10] = 2 * math.sqrt(twisting * body.invweight0[1] / (stiffness * body.invweight0[0]))
        self._data.eq_active[weld.id] = self.holding = True

    def release(self) -> None:
        self._data.eq_active[self._model.equality("grip").id] = self.holding = False

    @property
    def arrived(self) -> bool:
        return bool((np.abs(self.target - self.place) < ARRIVED).all())

    def move(self, dt: float) -> None:
        _move(self._motion, *self._views, self._robot.wheels.radius_m, self.tremble, self._data.time, dt)


@kernel
def _move(
    motion: Any, robot: Any, position: Any, turn: Any, radius: float, tremble: float, time: float, dt: float
) -> None:
    target, place, speeds = motion[0], motion[1], motion[2]
    for axis in range(len(place)):
        pull = REACH_RAD_S**2 * (target[axis] - place[axis]) - 2 * REACH_RAD_S * speeds[axis]
        speeds[axis] = clip(speeds[axis] + pull * dt, SPEEDS_MAX[axis])
        place[axis] += speeds[axis] * dt
    resting = max(place[HEIGHT], target[HEIGHT]) < ON_FLOOR_M  # then the wheels carry the weight, not the hand
    position[0], position[1] = place[X], place[Y]
    position[2] = min(robot[2], radius + ON_FLOOR_M) if resting else radius + place[HEIGHT]
    tilt = (place[TILT] + tremble * (0.4 * math.sin(50 * time) + 0.6 * math.sin(11 * time))) / 2
    heading = (place[HEADING] + tremble * 0.5 * math.sin(7 * time)) / 2
    turn[0], turn[1] = math.cos(heading) * math.cos(tilt), -math.sin(heading) * math.sin(tilt)
    turn[2], turn[3] = math.cos(heading) * math.sin(tilt), math.sin(heading) * math.cos(tilt)
