"""The virtual hand: it does what the user is asked to do, about as well as a person would."""

import math
from collections.abc import Callable, Iterator

from hil.link.messages import Prompt
from hil.mock.arm import AXES, TILT, X
from hil.mock.world import World

PERIOD_S = 0.05  # how often the hand looks
LIGHT, FIRM = 0.0, 0.8  # grips: when asked to hold it lightly, and to move or carry it
CARRIED_M = 0.15


class Hand:
    def __init__(self, world: World) -> None:
        self.world, self.conditions = world, world.conditions
        self.listens = self.conditions.listens
        self.touches = 0
        self._arm = world.arm
        self._floor_tilt = math.radians(world.robot.body.floor_tilt_deg)
        self._upright = math.radians(self.conditions.lean_deg + self.conditions.slope_deg)
        self._carried = math.radians(self.conditions.lift_tilt_deg)
        self._doing: Prompt | None = None
        self._script: Iterator[None] = iter(())

        pose = str(self.conditions.pose)
        tilts = {"back": -self._floor_tilt, "front": self._floor_tilt, "upright": self._upright, "air": self._carried}
        world.place(tilts[pose], CARRIED_M * (pose == "air"))
        if pose in ("upright", "air"):
            self._grasp(FIRM if pose == "air" else self.conditions.grip)

    def hear(self, pose: Prompt, distance_m: float = 0.0) -> None:
        """Act on a request from the host, which may repeat it."""
        too_slow = self.world.standing and not self.world.motors_on  # to catch a robot that is falling
        needless = pose == self._doing or (pose == Prompt.STAND and self.world.standing)
        if self.listens and not (too_slow or needless):
            self.do(pose, distance_m)

    def do(self, pose: Prompt, distance_m: float = 0.0) -> None:
        scripts: dict[Prompt, Callable[[], Iterator[None]]] = {
            Prompt.STAND: self._stand,
            Prompt.LIE: self._lay_down,
            Prompt.LIFT: lambda: self._move(height=CARRIED_M, tilt=self._carried),
            Prompt.UPRIGHT: lambda: self._hold_upright(LIGHT),
            Prompt.FORWARD: lambda: self._move(height=0.0, tilt=min(0.7, 0.95 * self._floor_tilt)),
            Prompt.ROLL: lambda: self._roll(distance_m),
        }
        self._grasp(FIRM)
        self._doing, self._script = pose, scripts[pose]()
        self.act()

    def steady(self) -> None:
        """Hold the robot where it stands."""
        self._grasp(LIGHT)
        self._doing, self._script = None, iter(())

    def tip(self, tilt: float) -> None:
        self._grasp(FIRM)
        self._arm.target[TILT] = tilt

    def let_go(self) -> None:
        self._arm.release()
        self.world.standing = abs(self.world.pose[2]) < 0.3
        self._doing = None

    def act(self) -> None:
        self.world.watch()
        next(self._script, None)

    def _grasp(self, grip: float) -> None:
        self.touches += not self._arm.holding
        self._arm.grasp(grip)
        self.world.standing = False

    def _move(self, **targets: float) -> Iterator[None]:
        for axis, target in targets.items():
            self._arm.target[AXES.index(axis)] = target
        while not self._arm.arrived:
            yield

    def _roll(self, distance_m: float) -> Iterator[None]:
        yield from self._move(x=self._arm.target[X] + distance_m)

    def _lay_down(self) -> Iterator[None]:
        if self.world.motors_on:
            yield from self._move(height=CARRIED_M, tilt=self._carried)
        yield from self._move(tilt=-self._floor_tilt, x=0.0, y=0.0, heading=0.0)
        yield from self._move(height=0.0)
        self._arm.release()

    def _hold_upright(self, grip: float, **place: float) -> Iterator[None]:
        yield from self._move(tilt=self._upright, height=0.0, **place)
        yield
        self._arm.grasp(grip)

    def _stand(self) -> Iterator[None]:
        yield from self._hold_upright(self.conditions.grip, x=0.0, y=0.0, heading=0.0)
        on_s = 0.0
        while not self.world.motors_on or on_s < self.conditions.let_go_s:
            on_s = on_s + PERIOD_S if self.world.motors_on else 0.0
            yield
        self.let_go()
