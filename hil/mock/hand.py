"""The virtual hand: it does what the user is asked to do, about as well as a person would."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hil.link.messages import Pose
from hil.mock.physics import FINGERS, FIST, FREE
from hil.mock.world import World

PERIOD_S = 0.05  # how often the hand looks


@dataclass(frozen=True)
class Manner:
    tremble_deg: float = 0.3
    let_go_s: float = 0.3  # after the motors start
    lean_deg: float = 1.0  # how far from balance it holds the robot
    lift_tilt_deg: float = 6.0  # and when it carries it
    listens: bool = True  # to the host's requests


class Hand:
    def __init__(self, world: World, manner: Manner) -> None:
        self.world, self.manner = world, manner
        self.touches = 0
        self._w = world.state
        self._doing: Pose | None = None
        self._script: Iterator[None] = iter(())

    def hear(self, pose: Pose, distance_m: float = 0.0) -> None:
        """Act on a request from the host, which may repeat it."""
        too_slow = self._w["standing"] and not self.world.motors_on  # to catch a robot that is falling
        needless = pose == self._doing or (pose == Pose.STAND and self.world.motors_on)
        if self.manner.listens and not (too_slow or needless):
            self.do(pose, distance_m)

    def do(self, pose: Pose, distance_m: float = 0.0) -> None:
        w = self._w
        scripts: dict[Pose, Callable[[], Iterator[None]]] = {
            Pose.STAND: self._stand,
            Pose.LIE: self._lay_down,
            Pose.LIFT: lambda: self._move(height=0.15, tilt=math.radians(self.manner.lift_tilt_deg)),
            Pose.UPRIGHT: self._hold_upright,
            Pose.FORWARD: lambda: self._move(height=0.0, tilt=min(0.7, 0.95 * w["floor_tilt"])),
            Pose.ROLL: lambda: self._move(x=w["want_x"] + distance_m),
        }
        self._grasp(FIST)
        self._doing, self._script = pose, scripts[pose]()

    def steady(self) -> None:
        """Hold the robot where it stands."""
        self._grasp(FINGERS)
        self._doing, self._script = None, iter(())

    def let_go(self) -> None:
        self._w["grip"], self._w["want_height"] = FREE, 0.0
        self._w["standing"] = abs(self._w["tilt"]) < 0.3
        self._doing = None

    def act(self) -> None:
        next(self._script, None)

    def _grasp(self, grip: int) -> None:
        w = self._w
        if w["grip"] == FREE:
            self.touches += 1
            w["hand_yaw"] = w["yaw"]
            for axis in ("x", "tilt"):
                w[f"hand_{axis}"] = w[f"want_{axis}"] = w[axis]
        w["grip"], w["standing"], w["tremble"] = grip, 0, math.radians(self.manner.tremble_deg)

    def _move(self, **targets: float) -> Iterator[None]:
        w = self._w
        for axis, target in targets.items():
            w[f"want_{axis}"] = target
        while any(abs(w[f"want_{axis}"] - w[f"hand_{axis}"]) > 0.01 for axis in ("x", "tilt")):
            yield
        while abs(w["want_height"] - w["height"]) > 0.002:
            yield

    def _lay_down(self) -> Iterator[None]:
        if self.world.motors_on:
            yield from self._move(height=0.15, tilt=0.1)
        yield from self._move(tilt=-self._w["floor_tilt"], x=0.0)
        yield from self._move(height=0.0)
        self._w["grip"] = FREE

    def _hold_upright(self) -> Iterator[None]:
        yield from self._move(tilt=math.radians(self.manner.lean_deg), height=0.0)
        self._w["grip"] = FINGERS

    def _stand(self) -> Iterator[None]:
        self._w["want_x"] = 0.0
        yield from self._hold_upright()
        while not self.world.motors_on:
            yield
        for _ in range(round(self.manner.let_go_s / PERIOD_S)):
            yield
        self.let_go()
