"""Counting the times that the motors went off under a standing robot, from the device's states alone."""

import math
from contextlib import suppress

from hil.link.connection import Connection
from hil.link.messages import Cause, Flag, Mode, Telemetry
from hil.robot.telemetry import reading_of
from sim.errors import LinkError
from sim.model.dynamics import GRAVITY
from sim.model.profile import RobotProfile

TOPPLE_TIME_CONSTANTS = 7  # a tilt grows a thousandfold in that many, so even a well balanced robot is down
TOPPLED_RAD = 0.45  # beyond the tilts of balancing, and of carrying a robot upright
TOPPLED_FLOOR_SHARE = 0.6  # but early enough to be seen before a wide body lands
FREE_RATE_SHARE = 0.6  # of the slowest free fall, which leaves room for a wrong profile

_CONFIGURED, _TESTING = int(Flag.CONFIGURED), int(Flag.TESTING)  # IntFlag's own `&` is too slow for every state
_DRIVEN = (Mode.HOLD, Mode.HOST)


class Drops:
    """Listens to a connection.

    A robot that stood by itself drops whenever its motors go off. It may be in a hand only after a lift,
    or while it is still starting. Then the states that follow decide: a free robot topples at once and ever
    faster, and a held one does not.
    """

    def __init__(self, link: Connection) -> None:
        self.causes: list[Cause] = []  # one for each drop
        self.why_off = Cause.STOPPED  # the cause with which the motors last went off
        self._link = link
        self._standing: Telemetry | None = None  # the state before, if the robot balanced in it
        self._undecided_since: int | None = None  # a sequence number
        self._halfway = (0.0, 0.0)  # the latest tilt and tilt rate while it was less than half toppled
        link.listeners.append(self._hear)

    def decide(self) -> None:
        """Wait until it is known whether the last cut-off dropped the robot. That takes about a second at most."""
        with suppress(LinkError):
            while self._undecided_since is not None:
                self._link.next_telemetry()

    def forget_pose(self) -> None:
        """For a mock that begins again from power-on."""
        self._standing = self._undecided_since = None

    def _hear(self, state: Telemetry) -> None:
        if state.mode in _DRIVEN and state.flags & _CONFIGURED and not state.flags & _TESTING:
            self._standing, self._undecided_since = state, None
            return
        if self._standing:
            self._motors_off(self._standing, state)
            self._standing = None
        if self._undecided_since is not None:
            self._watch(state, (state.sequence - self._undecided_since) & 0xFFFF)

    def _motors_off(self, before: Telemetry, state: Telemetry) -> None:
        restarted = not state.flags & _CONFIGURED
        self.why_off = Cause.RESTARTED if restarted else Cause(state.cause or Cause.STOPPED)
        perhaps_held = state.cause == Cause.LIFT or (state.cause != Cause.FALL and not before.flags & Flag.READY)
        tilt_is_known = not restarted and state.cause != Cause.IMU
        if perhaps_held and tilt_is_known:
            self._undecided_since, self._halfway = before.sequence, _tilt_and_rate(before)
        else:
            self.causes.append(self.why_off)

    def _watch(self, state: Telemetry, periods: int) -> None:
        robot = self._link.robot
        growth = _slowest_growth(robot)
        toppled = min(TOPPLED_RAD, TOPPLED_FLOOR_SHARE * math.radians(robot.body.floor_tilt_deg))
        tilt, tilt_rate = _tilt_and_rate(state)
        if periods * robot.dt * growth > TOPPLE_TIME_CONSTANTS:
            self._undecided_since = None
        elif abs(tilt) < toppled / 2:
            self._halfway = tilt, tilt_rate
        elif abs(tilt) > toppled and _falls_freely(*self._halfway, tilt, tilt_rate, FREE_RATE_SHARE * growth):
            self._undecided_since = None
            self.why_off = Cause.FALSE_LIFT if self.why_off == Cause.LIFT else self.why_off
            self.causes.append(self.why_off)


def _tilt_and_rate(state: Telemetry) -> tuple[float, float]:
    seen = reading_of(state)
    return seen.theta, seen.theta_dot


def _falls_freely(tilt_then: float, rate_then: float, tilt: float, rate: float, growth: float) -> bool:
    """It is fast, and has gained the energy of its fall. A hand may lay it down as fast, but at a steady rate."""
    return rate / tilt > growth and rate**2 - rate_then**2 > growth**2 * (tilt**2 - tilt_then**2)


def _slowest_growth(robot: RobotProfile) -> float:
    """Tilt rate over tilt, in 1/s, as the robot topples with its gears stuck. Free wheels only speed that up."""
    body = robot.body
    about_floor = body.inertia / body.mass_kg + (body.com_height_m + robot.wheels.radius_m) ** 2
    return math.sqrt(GRAVITY * body.com_height_m / about_floor)
