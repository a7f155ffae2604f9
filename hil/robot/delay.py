"""Telling a slow link from a slow program. Either makes commands late."""

from hil.link.connection import Connection
from hil.link.messages import COMMAND_AGE_MAX_US
from sim.errors import LinkError

AGE_MAX_MS = COMMAND_AGE_MAX_US / 1000
HOST_MS = 5.0  # of a command's age is left for computing it
ROUND_TRIPS = 4  # the quickest counts, since a lost frame or a busy computer only adds time


def check_delay(link: Connection) -> None:
    """Refuse a link over which not even a quick program's commands would arrive in time."""
    link.round_trip()  # the first may catch the end of an adapter's batch, and look quick
    delay_ms = 1000 * min(link.round_trip() for _ in range(ROUND_TRIPS))
    if delay_ms > AGE_MAX_MS - HOST_MS:
        raise LinkError(
            f"link: The delay to the robot and back is {delay_ms:.0f} ms, and it refuses commands older than "
            f"{AGE_MAX_MS:g} ms. Use a USB cable or a quicker network, or run the policy on the board (`hil deploy`)."
        )
