"""Finding the robot among the serial ports."""

from contextlib import closing
from dataclasses import dataclass

from serial.tools import list_ports

from hil.link.config import pin_hash
from hil.link.connection import Connection
from sim.errors import LinkError
from sim.profile import Robot


@dataclass(frozen=True)
class Finding:
    port: str
    description: str
    ours: bool
    status: str


def usb_ports() -> dict[str, str]:
    """Each USB serial port, with its description."""
    return {port.device: port.description for port in list_ports.comports() if port.vid is not None}


def examine(port: str, description: str, robots: list[Robot]) -> Finding:
    """Greet the port at the first robot's baud rate, and tell which of `robots` its firmware fits."""
    try:
        with closing(Connection(port, robots[0])) as connection:
            identity = connection.greet()
    except LinkError as error:
        return Finding(port, description, False, str(error).removeprefix("link: "))
    fits = next((robot.name for robot in robots if pin_hash(robot) == identity.pin_hash), None)
    built_for = f"the pins of {fits!r}" if fits else "unknown pins"
    stored = ", with a stored policy" if identity.policy_crc else ""
    return Finding(port, description, True, f"Our firmware, built for {built_for}{stored}.")


def only_port() -> str:
    """The one board that is plugged in. Others are never opened to find out, since that resets them."""
    ports = list(usb_ports())
    if len(ports) == 1:
        return ports[0]
    if ports:
        raise LinkError(f"Several boards are plugged in: {', '.join(ports)}. Choose one with --port.")
    raise LinkError(
        "No robot is plugged in. Check that the cable carries data and, for a Nano clone, that the CH340 "
        "driver is installed. To try without a robot, use --port mock://."
    )
