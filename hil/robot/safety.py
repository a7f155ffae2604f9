"""The host's safety layer: what may be sent, and when an episode is over."""

from typing import Any, NamedTuple

from hil.link.messages import RATE_SCALE, SPEED_SCALE, TILT_SCALE, X_SCALE, Cause, Flag, Mode, Telemetry
from hil.robot.causes import RESTARTED, describe
from sim.jit import kernel
from sim.model import dynamics
from sim.model.limits import Breach, Envelope, breach, force_bound, force_step, limit_force
from sim.model.motors import Drive, force_to_duty
from sim.model.profile import RobotProfile
from sim.tasks import task

ARMING_S = 0.08  # how long the device may take to show that it obeys

_CONFIGURED = int(Flag.CONFIGURED)  # IntFlag's own `&` is too slow for every step


class Ending(NamedTuple):
    cause: str
    terminated: bool  # the policy's doing; otherwise the episode is truncated


def pose_of(state: Telemetry) -> dynamics.State:
    """In SI units, with x from home."""
    return state.x / X_SCALE, state.speed / SPEED_SCALE, state.tilt / TILT_SCALE, state.tilt_rate / RATE_SCALE


class Safety:
    def __init__(self, robot: RobotProfile) -> None:
        self._drive, self._envelope = tuple(Drive.of(robot)), tuple(Envelope.of(robot))
        self._force_limits, self._dt = (force_bound(robot), force_step(robot)), robot.dt
        # Compile now, before any motor is live.
        state = Telemetry._make([0] * len(Telemetry._fields))
        self.command(0.0, 0.0, state)
        self.breach(state)

    def command(self, action: Any, force_before: float, state: Telemetry) -> tuple[float, int]:
        """The force after its limits, and the duty that gives it. Refuses what is not a finite number."""
        _, speed, _, tilt_rate = pose_of(state)
        wanted, battery_v = task.force_of(action), state.battery_mv / 1000
        return _command(self._drive, wanted, force_before, self._force_limits, speed, tilt_rate, battery_v)

    def breach(self, state: Telemetry) -> int:
        return _breach(self._envelope, pose_of(state))

    def ending(self, state: Telemetry, episode: int, steps: int) -> Ending | None:
        """Why `episode` is over after `steps` steps, if it is."""
        if not state.flags & _CONFIGURED:
            return Ending(RESTARTED, False)
        if state.mode == Mode.HOST:
            cause = self.breach(state)
            return Ending(describe(cause), True) if cause else None
        if state.mode == Mode.HOLD and state.episode != episode:
            if state.flags & Flag.BATTERY_LOW:
                return Ending(describe(Cause.BATTERY_LOW), False)
            return Ending(describe(Cause.LATE), False) if steps * self._dt > ARMING_S else None
        return Ending(describe(state.cause or Cause.LATE), 0 < state.cause < len(Breach) or state.cause == Cause.FALL)


# Plain tuples reach compiled code several times faster than named ones.
@kernel
def _command(
    drive: Any, wanted: float, before: float, limits: Any, speed: float, tilt_rate: float, battery_v: float
) -> tuple[float, int]:
    force = limit_force(wanted, before, *limits)
    return force, force_to_duty(Drive(*drive), force, speed, tilt_rate, battery_v)


@kernel
def _breach(envelope: Any, pose: dynamics.State) -> int:
    return breach(Envelope(*envelope), pose)
