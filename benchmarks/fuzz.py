"""Coverage-guided fuzzing. Needs clang for `c`, and `pip install atheris` for `python`. Arguments: which, seconds."""

import subprocess
import sys
from pathlib import Path


def fuzz_c(seconds):
    from tests.firmware.fuzzing import build_fuzzer

    fuzzer = build_fuzzer(Path.cwd(), "clang", "-fsanitize=fuzzer")
    done = subprocess.run(
        [fuzzer, f"-max_total_time={seconds}", "-len_control=0", "-max_len=2000"], capture_output=True
    )
    print(*done.stderr.decode().splitlines()[-40 if done.returncode else -2 :], sep="\n")


def fuzz_python(seconds):
    import atheris

    import hil.link.frames
    import sim
    from hil.link import messages
    from hil.robot.safety import Safety
    from hil.robot.telemetry import reading_of
    from tests.firmware.fuzzing import assert_decoders_agree

    for function in (hil.link.frames._decode, hil.link.frames.Decoder.feed, messages.unpack, Safety.ending):
        atheris.instrument_func(function)
    safety = Safety(sim.load_profile("reference"), sim.load_task("drive"))
    state_size = messages.layout(messages.Telemetry).size

    def one_input(data):
        """As it is, and with valid checksums; the C decoder must agree on both."""
        as_state = bytes([messages.KINDS[messages.Telemetry]]) + data[:state_size]
        sound = b"".join(map(hil.link.frames.encode, (data[:200] or b"\1", as_state)))
        for body in assert_decoders_agree(data + sound, 1 + len(data) % 50):
            if isinstance(state := messages.unpack(body), messages.Telemetry):
                assert max(map(abs, safety.duties(5.0, -5.0, reading_of(state)))) <= 255
                safety.ending(state, 1, 1)

    atheris.Setup([sys.argv[0], f"-max_total_time={seconds}", "-verbosity=1", "-max_len=600"], one_input)
    atheris.Fuzz()


def main(which="c", seconds=600):
    {"c": fuzz_c, "python": fuzz_python}[which](seconds)
