"""Why an episode ended: a name, what happened, and what to do. docs/troubleshooting.md lists them."""

from hil.link.messages import Cause
from sim.model.limits import BREACH_CAUSES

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
}

CAUSES: dict[int, str] = dict(enumerate(BREACH_CAUSES)) | {
    cause: f"{cause.name.lower()}: {advice}" for cause, advice in _ADVICE.items()
}
RESTARTED = (
    "restarted: The board reset itself, so the motors are off. "
    "Check the battery and the power wiring, and stand the robot up again."
)


def describe(cause: int) -> str:
    return CAUSES.get(cause, f"unknown: The firmware reports cause {cause}. Run `hil flash`.")


def name_of(cause: str) -> str:
    """The first word of an `info["cause"]`."""
    return cause.partition(":")[0]
