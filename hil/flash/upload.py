"""Uploading through the board's bootloader, and confirming what runs afterwards."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

from hil.flash.build import Image
from hil.flash.tools import find_tool, run_tool
from hil.link.connection import Connection
from hil.link.messages import Identity
from hil.link.port import PortLike, open_serial
from sim.errors import InputError, LinkError, RobotError
from sim.profile import Robot

BOOTLOADERS = {115_200: "Optiboot", 57_600: "the old Nano bootloader"}
_GET_SYNC, _IN_SYNC = b"0 ", b"\x14\x10"  # STK500 version 1, which both speak
_RESET_S = 0.2  # with the port closed, so that opening it resets the board again


def flash(port: str, robot: Robot, image: Image) -> str:
    """Upload the image and confirm that it runs. Returns the bootloader's name."""
    bootloader = upload(port, image.hex)
    if identify(port, robot).image_id != image.id:
        raise RobotError("The upload ended well, but the board runs another image. Run `hil flash` again.")
    return bootloader


def upload(port: str, intel_hex: str) -> str:
    if "://" in port:
        raise InputError(f"Cannot upload through {port}. Give a device path, on the computer that has the robot.")
    find_tool("avrdude")
    baud = _bootloader_baud(port)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "image.hex").write_text(intel_hex)
        run_tool(
            "avrdude", "-patmega328p", "-carduino", "-P", _device(port), f"-b{baud}", "-D", "-Uflash:w:image.hex:i",
            cwd=Path(scratch), advice="Check the cable, and run the command again.",
        )  # fmt: skip
    time.sleep(_RESET_S)
    return BOOTLOADERS[baud]


def identify(port: PortLike, robot: Robot) -> Identity:
    with closing(Connection(port, robot)) as connection:
        return connection.greet()


def _device(port: str) -> str:
    """avrdude runs in another folder."""
    return str(Path(port).absolute()) if Path(port).exists() else port


def _bootloader_baud(port: str) -> int:
    """Ask at each speed, because avrdude takes most of a minute to give up on the wrong one."""
    for baud in BOOTLOADERS:
        time.sleep(_RESET_S)
        with closing(open_serial(port, baud, timeout_s=0.25)) as serial:
            answered = any(serial.write(_GET_SYNC) and _IN_SYNC in serial.read(64) for _ in range(10))
        if answered:
            time.sleep(_RESET_S)
            return baud
    raise LinkError(
        f"No Arduino bootloader answers on {port}. Check that the board is an Uno or a Nano with an ATmega328P, "
        "and unplug anything on D0 and D1, such as a Bluetooth module."
    )
