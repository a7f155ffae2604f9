from pathlib import Path

import pytest

import hil
import sim
from hil.flash.build import build
from hil.flash.pins import pin_numbers
from hil.flash.tools import find_tool
from hil.flash.upload import flash
from hil.mock.real_time import Pty
from tests.helpers import image_of

REFERENCE = sim.load_profile("reference")


@pytest.mark.parametrize(
    ("role", "pin", "reason"),
    [
        ("left_pwm", "A1", "no PWM"),
        ("left_a", "D0", "serial link"),
        ("standby", "A4", "I2C"),
        ("right_b", "D2", "taken by pins.left_a"),
        ("left_in1", "A6", "analogue input only"),
        ("battery", "D13", "cannot measure"),
        ("left_a", "D13", "bootloader"),
    ],
)
def test_a_pin_map_that_the_chip_cannot_serve_is_refused(role, pin, reason):
    with pytest.raises(hil.InputError, match=rf"pins\.{role} is {pin}.*{reason}"):
        pin_numbers(REFERENCE.changed({f"pins.{role}": pin}).pins)


def test_tools_are_found_in_an_arduino_ide_or_their_install_command_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(hil.RobotError, match="Install it with"):
        find_tool("avr-gcc")
    tool = Path.home() / ".arduino15/packages/arduino/tools/avr-gcc/7.3.0/bin/avr-gcc"
    tool.parent.mkdir(parents=True)
    tool.touch(0o755)
    assert find_tool("avr-gcc") == tool


def test_a_profiles_name_never_reaches_the_c(chip_tools):
    assert build(REFERENCE.model_copy(update={"name": '*/ #error "\n'})).hex == image_of("reference").hex


def test_a_board_with_no_bootloader_is_named(chip_tools):
    with Pty(hil.Mock()) as pty, pytest.raises(hil.LinkError, match="No Arduino bootloader"):
        flash(pty.path, REFERENCE, image_of("reference"))
