"""Getting the robot into a settled hold, with the user's help only when it is down, and leaving it safely."""

import math
from collections.abc import Callable
from contextlib import suppress

from hil.exits import is_interrupted
from hil.link.connection import Connection
from hil.link.messages import PARKED_S_MAX, Cause, Cue, Flag, Mode, Prompt, Request, Steer, Telemetry, Want
from hil.robot.causes import Fault, describe
from hil.robot.telemetry import reading_of
from sim.errors import LinkError, RobotError
from sim.model.check import require_fit
from sim.model.limits import drift_allowance
from sim.model.profile import Limits

Say = Callable[[str], None]

STAND_UP_S = 60.0
SETTLE_S = 5.0  # a hold that is not calm by then will not get calmer
HOMING_S = 20.0  # to turn towards home, roll there and unwind two turns; the wait for calm follows
CALM = {"x": 0.1, "x_dot": 0.07, "theta": 0.025, "theta_dot": 0.4, "turn_rate": 0.5}
CALM_S = 0.06
FAILED_STARTS = 3
ONE_CHANNEL_DRIFT_M_S = 0.0007  # above the worst measured; see docs/benchmarks.md
_PUT_DOWN = "Its wheels turn freely. Put the robot down on the floor, upright, and let go."
_FELL_AT_ONCE = (
    "fall: The robot fell as soon as it was let go, and would again, so the profile must be wrong for it. "
    "Run `hil check`, `hil doctor` and `hil calibrate`."
)
_MENDED_BY_HAND = (Cause.FALL, Cause.LIFT, Cause.HOST_LOST)


class Stand:
    def __init__(self, connection: Connection, say: Say, configure: Callable[[], None]) -> None:
        self._link, self._say, self._configure = connection, say, configure
        self._said = ""

    def settle(self, limit_s: float, settle_s: float, may_ask: bool = True) -> Telemetry:
        """Return once the robot holds calmly near home or, unless it `may_ask` for help, once the motors are off."""
        link, now = self._link, self._link.port.now
        link.catch_up()
        self._said, failed_starts, starting = "", 0, False
        deadline, homing_end, ready_since, calm_since = now() + limit_s, now() + HOMING_S, now(), now()
        while True:
            state = link.next_telemetry()
            if state.flags & Flag.ALONE:  # the link was lost for long enough that it gave up on us
                self._configure()
                continue
            if not may_ask and state.mode in (Mode.OFF, Mode.FAULT) and not self._drifted():
                return state
            ready = state.mode == Mode.HOLD and state.flags & Flag.READY and not self._drifted()
            if not ready or (state.flags & Flag.HOMING and now() < homing_end):
                ready_since = calm_since = now()
            seen = reading_of(state)
            if any(abs(getattr(seen, name)) > bound for name, bound in CALM.items()):
                calm_since = now()

            if state.mode == Mode.HOLD and state.flags & Flag.BATTERY_LOW:
                raise Fault(Cause.BATTERY_LOW)
            if now() - calm_since >= CALM_S or now() - ready_since > settle_s:
                return state
            if now() > deadline and not ready:
                link.request(Want.HOLD)
                raise RobotError(self._why_not(state, limit_s))
            if state.mode == Mode.FAULT:
                failed_starts += starting
                fell_at_once = starting and state.cause == Cause.FALL
                if fell_at_once or state.cause not in _MENDED_BY_HAND or failed_starts == FAILED_STARTS:
                    link.request(Want.STOP)
                    raise Fault(state.cause, _FELL_AT_ONCE * fell_at_once)
            starting = state.mode == Mode.HOLD and not state.flags & Flag.READY
            self._help(state)

    def _help(self, state: Telemetry) -> None:
        link = self._link
        if not state.flags & Flag.CONFIGURED:
            self._tell(describe(Cause.RESTARTED))
            self._configure()
        elif state.mode == Mode.HOST:
            link.send(Request(Want.HOLD))
        elif state.mode == Mode.HOLD and not state.flags & Flag.READY:
            if state.flags & Flag.AIRBORNE:
                self._tell(_PUT_DOWN, Prompt.STAND)
            elif self._said != _PUT_DOWN:
                self._tell("Let go.")
        elif state.mode == Mode.HOLD:
            if self._drifted():
                self._tell(
                    "With one encoder channel the position drifts. Pick the robot up, lay it down, and stand "
                    "it at the middle of its floor again.",
                    Prompt.LIE,
                )
        elif not state.flags & Flag.WAITING:
            if state.mode == Mode.FAULT:
                self._tell(describe(state.cause))
            require_fit(link.robot)
            link.send(Request(Want.STAND))
        elif state.flags & Flag.MUST_LIE:
            self._tell("Lay the robot down.", Prompt.LIE)
        else:
            self._tell("The robot is down. Stand it up and hold it still.", Prompt.STAND)

    def _drifted(self) -> bool:
        return _seconds_to_recentring(self._link) < 0

    def _tell(self, words: str, pose: Prompt | None = None) -> None:
        if words != self._said:
            self._said = words
            self._say(words)
        if pose is not None:
            self._link.send(Cue(pose, 0))

    def _why_not(self, state: Telemetry, limit_s: float) -> str:
        if state.mode == Mode.HOLD and state.flags & Flag.READY:
            return f"The robot was not moved back to the middle within {limit_s:g} s. Do that, and start again."
        if state.flags & Flag.MUST_LIE:
            return f"The robot was not laid down within {limit_s:g} s. Lay it down; if you had, run `hil calibrate`."
        if state.mode == Mode.HOLD:
            return f"The robot did not settle within {limit_s:g} s. Let go of it; if you had, run `hil calibrate`."
        return (
            f"The robot was not upright and still within {limit_s:g} s. Stand it up; if you had, the profile has "
            "the IMU's mounting or balance point wrong, so run `hil calibrate`."
        )


def wait_for_pick_up(link: Connection, say: Say) -> None:
    """Keep a standing robot holding until it is picked up, for up to a minute."""
    link.request(Want.HOLD)
    if link.telemetry.mode == Mode.HOLD:
        say("Pick the robot up. Ctrl-C cuts the motors at once.")
    deadline = link.port.now() + STAND_UP_S
    while link.telemetry.mode == Mode.HOLD and link.port.now() < deadline:
        link.send(Cue(Prompt.LIFT, 0))
        link.next_telemetry()


def leave(link: Connection, say: Say) -> None:
    """Ask for hold, or leave a stored policy to itself, and say what follows. Ctrl-C meanwhile cuts the motors."""
    interrupted = is_interrupted()
    with suppress(LinkError):  # with no link the device holds, then stops, by itself
        try:
            if link.stored_config:
                link.send(Steer(0, 0), copies=2)
                link.request(Want.ALONE)
                if link.telemetry.flags & Flag.ALONE:
                    say("The robot goes on standing by itself. To stop it, pick it up and switch it off.")
                    return
            link.request(Want.HOLD)
            if seconds := 0 if interrupted else _seconds_to_park(link):
                link.park(seconds)
        except KeyboardInterrupt:
            link.request(Want.STOP)
            raise
        if link.telemetry.mode == Mode.HOLD:
            seconds_left = seconds + link.robot.limits.host_timeout_s
            how_long = f"{seconds_left / 60:.0f} minutes" if seconds_left >= 120 else f"{seconds_left:g} s"
            then = ", and then its stored policy takes over" * bool(link.identity.policy_crc)
            say(f"The robot holds for {how_long} more{then}. Pick it up, or give it another command.")


def _seconds_to_park(link: Connection) -> int:
    """Without a battery pin it could drain its cells unnoticed, and a user's own time-out stands."""
    robot, state = link.robot, link.telemetry
    fit = state.mode == Mode.HOLD and state.flags & Flag.READY and not state.flags & Flag.BATTERY_LOW
    if not fit or not robot.pins.battery or robot.limits.host_timeout_s != Limits().host_timeout_s:
        return 0
    return int(max(min(PARKED_S_MAX, _seconds_to_recentring(link)) - robot.limits.host_timeout_s, 0))


def _seconds_to_recentring(link: Connection) -> float:
    allowance = drift_allowance(link.robot)
    return allowance / ONE_CHANNEL_DRIFT_M_S - link.telemetry.standing_s if allowance else math.inf
