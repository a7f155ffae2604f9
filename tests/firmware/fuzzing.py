"""Building the core's fuzzer, and comparing the two frame decoders."""

import ctypes
import subprocess
from pathlib import Path

import firmware
from hil.link.config import pin_hash
from hil.link.frames import Decoder
from hil.link.messages import FRAME_MAX
from hil.mock.host_board import load_core
from hil.policy.fixed_point import block_of
from sim.model.boards import BUDGETS
from tests.firmware.policies import SHAPES, random_policy

WARNINGS = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


def build_fuzzer(folder, compiler, *flags):
    """With the ATmega328P's few values, so that a damaged policy can point beyond them."""
    policy, core = random_policy(**SHAPES["gated"]), firmware.ROOT / "core"
    robot = policy.robot
    store = ",".join(map(str, block_of(policy, robot)))
    (folder / "store.h").write_text(
        f"static const uint8_t STORE[] = {{{store}}};\n#define PIN_HASH {pin_hash(robot)}u\n"
    )
    sanitizers = "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"
    sources = Path(__file__).with_name("fuzz_core.c"), *core.glob("*.c")
    values = f"-DPOLICY_VALUES={BUDGETS[robot.board].values}"
    options = *WARNINGS, "-O1", "-g", *sanitizers, *flags, values, f"-I{core}", f"-I{folder}"
    subprocess.run([compiler, *options, *sources, "-o", folder / "fuzz"], check=True)
    return folder / "fuzz"


class CDecoder(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint8) for name in ("length", "run", "started", "overflowed", "bad_frames")),
        ("crc", ctypes.c_uint16),
        ("bytes", ctypes.c_uint8 * FRAME_MAX),
    )


def assert_decoders_agree(stream, chunk=7):
    theirs, ours, receive = CDecoder(), Decoder(), load_core().frame_receive
    in_c = [bytes(theirs.bytes[:length]) for byte in stream if (length := receive(ctypes.byref(theirs), byte) & 0xFF)]
    in_python = [body for at in range(0, len(stream), chunk) for body in ours.feed(stream[at : at + chunk])]
    assert (in_c, theirs.bad_frames) == (in_python, ours.bad_frames % 256)
    return in_python
