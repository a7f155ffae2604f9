import ctypes
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firmware
import sim
from hil.link import frames, messages
from hil.link.config import config_of
from hil.link.header import header
from hil.mock.host_board import load_core
from sim.model.limits import Envelope, breach
from sim.model.motors import Drive, force_to_duty, slew
from tests.firmware.fuzzing import WARNINGS, assert_decoders_agree, build_fuzzer
from tests.helpers import ROBOTS

PROFILES = [sim.load_profile(name).changed({"calibration.dead_band": 0.1 * n}) for n, name in enumerate(ROBOTS)]
robots = st.sampled_from([(Drive.of(r), Envelope.of(r), messages.fields(config_of(r))) for r in PROFILES])
pieces = st.one_of(
    st.binary(max_size=300),
    st.binary(min_size=1, max_size=160).map(frames.encode),
    st.tuples(st.binary(min_size=1, max_size=40).map(frames.encode), st.integers(0, 40), st.binary(max_size=2)).map(
        lambda damage: damage[0][: damage[1]] + damage[2] + damage[0][damage[1] + 1 :]
    ),
)


def within(bound):
    return st.floats(-bound, bound, width=32)


def test_the_header_is_what_the_python_source_generates():
    assert (firmware.ROOT / "core" / "messages.h").read_text() == header() + "\n", "run `make header`"


def test_the_host_board_builds_without_warnings():
    sources = *(firmware.ROOT / "core").glob("*.c"), firmware.ROOT / "boards/host/board.c"
    command = ["cc", *WARNINGS, "-O2", "-shared", "-fPIC", f"-I{firmware.ROOT / 'core'}", *sources, "-o", "core.so"]
    assert subprocess.run(command).returncode == 0


def test_no_input_upsets_the_sanitizers_or_the_motor_limits(trained, tmp_path):
    fuzzer = build_fuzzer(trained(), tmp_path, "cc", "-DSTANDALONE")
    ticks_in_each_mode = subprocess.run([fuzzer], check=True, stdout=subprocess.PIPE).stdout.split()
    assert min(map(int, ticks_in_each_mode)) > 500


@given(st.lists(pieces, max_size=8), st.integers(1, 200))
def test_the_two_decoders_agree(stream, chunk):
    assert_decoders_agree(b"".join(stream), chunk)


@pytest.mark.parametrize("size", range(messages.FRAME_MAX - 4, messages.FRAME_MAX + 2))
def test_they_agree_at_the_longest_frame(size):
    assert len(assert_decoders_agree(frames.encode(b"\x01" * size))) == (size <= messages.FRAME_MAX - 2)


@given(robots, within(40), within(2), within(10), st.floats(0, 16, width=32))
def test_force_becomes_the_same_duty_in_c(robot, force, speed, rate, volts):
    drive, _, config = robot
    in_c = ctypes.c_int16(load_core().force_to_duty(config, *map(ctypes.c_float, (force, speed, rate, volts)))).value
    # Single precision may fall on the other side of a rounding edge, and nowhere else.
    assert in_c in {force_to_duty(drive, force + nudge, speed, rate, volts) for nudge in (-1e-4, 0, 1e-4)}


@given(robots, st.tuples(within(1.25), within(0.75), within(0.5), within(4)))
def test_the_envelope_is_the_same_in_c(robot, pose):
    _, envelope, config = robot
    in_c = load_core().envelope_breach(config, np.array(pose, np.float32).tobytes()) & 0xFF
    assert in_c in {breach(envelope, tuple(value * scale for value in pose)) for scale in (1 - 1e-5, 1, 1 + 1e-5)}


@given(st.integers(-255, 255), st.integers(-255, 255))
def test_the_slew_limit_is_the_same_in_c(wanted, before):
    assert ctypes.c_int16(load_core().slew(wanted, before)).value == slew(wanted, before)
