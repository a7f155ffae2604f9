"""Opening a robot's port, with a warning first if that may drop it.

Opening the port reboots the board, and only afterwards can it be asked whether it was balancing by
itself. So `hil deploy` leaves a marker in the user's home folder.
"""

import sys
import time
from pathlib import Path

from hil.link.connection import Connection
from hil.link.discovery import only_port
from hil.link.port import PortLike
from hil.stand import Say
from sim.profile import Robot

WARNING_S = 3.0


def say_aloud(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def is_mock(port: PortLike | None) -> bool:
    return str(getattr(port, "port", port)).lower().startswith("mock://")


def connect(port: PortLike | None, robot: Robot, say: Say) -> Connection:
    port = only_port() if port is None else port
    warn_of_reboot(port, say)
    return Connection(port, robot)


def warn_of_reboot(port: PortLike, say: Say) -> None:
    if not is_mock(port) and _marker().exists():
        say(f"In {WARNING_S:g} s the port opens, which reboots the board. If the robot is balancing, hold it now.")
        time.sleep(WARNING_S)


def note_deployed(port: PortLike, deployed: bool) -> None:
    if is_mock(port):
        return
    if deployed:
        _marker().write_text("A robot may be balancing by itself. `hil deploy --remove` deletes this file.\n")
    else:
        _marker().unlink(missing_ok=True)


def _marker() -> Path:
    return Path.home() / ".hil-deployed"
