"""Which figure is wrong when the edges for each metre differ from the profile's.

A ruler gives only edges over radius. Free wheels give edges times speed, whatever the radius, so the two together
tell a wrong count from a wrong radius or other gears.
"""

from sim.errors import RobotError
from sim.model.profile import RobotProfile
from sim.model.profile_file import BUILT_IN, load_profile

NEAR = 0.12  # a measured factor this close to a slip's is that slip
COUNT_SLIPS = {
    2: "counts only one channel, or only one edge of each pulse",
    4: "counts pulses and not edges",
    1 / 2: "counts two channels where one is wired, or doubles a figure that was edges already",
    1 / 4: "multiplies by 4 a figure that was edges already",
}
_RADIUS_SLIPS = {2: "is probably the wheel's diameter", 1 / 2: "was probably halved once too often"}


def explain_count(robot: RobotProfile, edges: float, speed_per_volt: float) -> str:
    """Words for a count that is to replace the profile's. Raises if the fault lies with another figure."""
    stated, radius = robot.calibration.edges_per_turn, robot.wheels.radius_m
    factor = edges / stated
    seen = f"The wheels give {edges:.0f} edges a turn, {factor:.2g} times the profile's {stated:g}."
    if kit := _variant(robot, edges):
        rpm = 60 * speed_per_volt * robot.motor.rated_v / edges
        raise RobotError(
            f"{seen} With their top speed of {rpm:.0f} rpm, that fits the kit with other gears, `{kit}`. "
            f"Run `hil init {kit}`, and calibrate again."
        )
    speed_factor = 60 * speed_per_volt * robot.motor.rated_v / (stated * robot.motor.no_load_rpm)
    for slip, words in _RADIUS_SLIPS.items():
        if _near(factor, slip) and abs(speed_factor - 1) < abs(speed_factor / slip - 1):
            raise RobotError(
                f"{seen} But spinning freely they count as the profile says, so wheels.radius_m = {radius:g} {words}. "
                f"If so, write {radius / slip:g}. If the radius is right, the gears are other ones: correct "
                "motor.gear_ratio, motor.no_load_rpm and calibration.edges_per_turn. Then calibrate again."
            )
    low, high = robot.bounds("calibration.edges_per_turn")
    if not low * (1 - NEAR) <= edges <= high * (1 + NEAR):
        raise RobotError(f"{seen} A profile takes {low:g} to {high:g}. Check the distance and wheels.radius_m.")
    for slip, words in COUNT_SLIPS.items():
        if _near(factor, slip):
            return f"{seen} The profile's calibration.edges_per_turn probably {words}. Check wheels.radius_m too."
    return f"{seen} Check wheels.radius_m and motor.gear_ratio too." if factor != 1 else ""


def _variant(robot: RobotProfile, edges: float) -> str | None:
    """A built-in kit with this robot's pins, wheels and directions, whose count fits where the profile's does not."""
    for name in BUILT_IN:
        kit = load_profile(name)
        if (
            isinstance(kit, RobotProfile)
            and (kit.pins, kit.calibration.motor_signs) == (robot.pins, robot.calibration.motor_signs)
            and _near(kit.wheels.radius_m, robot.wheels.radius_m)
            and _near(edges, kit.calibration.edges_per_turn)
            and not _near(kit.motor.gear_ratio, robot.motor.gear_ratio)
            and not _near(edges, robot.calibration.edges_per_turn)
        ):
            return name
    return None


def _near(value: float, other: float) -> bool:
    return abs(value / other - 1) < NEAR
