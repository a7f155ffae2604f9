"""Why an episode ended: a name, what happened, and what to do. docs/troubleshooting.md lists them."""

from hil.link.messages import Cause
from sim.errors import LinkError, RobotError
from sim.model.limits import BREACH_CAUSES, Breach

TAKE_OVERS = frozenset(Cause(breach) for breach in Breach if breach)

_STALL = (
    "The {} wheel was driven, but its encoder did not count, so the motors are off. "
    "Free the wheel, check its motor and encoder plugs, and run `hil doctor`."
)
_ADVICE = {
    Cause.LATE: "No command came for 60 ms, so hold took over. Do slow work between episodes.",
    Cause.BATTERY_LOW: "The battery is low. Pick the robot up and charge it.",
    Cause.FALL: "The robot fell, so the motors are off. Stand it up; if it falls again, run `hil calibrate`.",
    Cause.LIFT: "The wheels lost the floor, so the motors are off. Lay the robot down, then stand it up.",
    Cause.STALL_LEFT: _STALL.format("left"),
    Cause.STALL_RIGHT: _STALL.format("right"),
    Cause.WIRING: "The motors, the encoders and the gyro disagree about how the robot moves, so the motors are off. "
    "Run `hil doctor` to see why, and `hil calibrate` to correct the profile.",
    Cause.IMU: "The IMU gives no readings, so the motors are off. Check its four wires, and run `hil doctor`.",
    Cause.BATTERY_FLAT: "The battery is flat, so the motors are off. Charge it now.",
    Cause.BATTERY_OFF: "The battery is switched off, and only USB powers the board. Switch it on.",
    Cause.HOST_LOST: "The host gave no sign for too long, so the motors are off. Stand the robot up again.",
    Cause.RESTARTED: "The board reset itself, so the motors are off. "
    "Check the battery and the power wiring, and stand the robot up again.",
    Cause.FALSE_LIFT: "The motors were cut as for a lift, but nobody held the robot, so it fell. "
    "Check that the tyres grip and the IMU is firmly fixed, and run `hil calibrate`.",
    Cause.STOPPED: "The host switched the motors off. Stand the robot up again.",
}

CAUSES: dict[int, str] = dict(enumerate(BREACH_CAUSES)) | {
    cause: f"{cause.name.lower()}: {advice}" for cause, advice in _ADVICE.items()
}


def describe(cause: int) -> str:
    return CAUSES.get(cause, f"unknown: The firmware reports cause {cause}. Run `hil flash`.")


def name_of(cause: Cause) -> str:
    """As it stands in recordings and summaries, and before the colon of `info["cause"]`."""
    return cause.name.lower() if cause else ""


class Fault(RobotError):
    """An error with one of the causes."""

    def __init__(self, cause: int, words: str = "") -> None:
        super().__init__(words or describe(cause))
        self.cause = Cause(cause)


def cause_of(error: RobotError) -> Cause:
    return (
        error.cause if isinstance(error, Fault) else Cause.LINK if isinstance(error, LinkError) else Cause.NOT_STANDING
    )
