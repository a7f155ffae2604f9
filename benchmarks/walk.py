"""The commands of first-steps.md and on-board.md, as written, on a blank emulated chip in real time."""

import subprocess
import sys
import time

from benchmarks import mock_process, row
from tests.helpers import HIL, ROOT, documented_commands


def run(arguments):
    begun = time.monotonic()
    done = subprocess.run([*HIL, *arguments], input="y\n", capture_output=True, text=True)
    row(f"hil {' '.join(arguments)}", f"{time.monotonic() - begun:.0f} s", " ".join(done.stdout.splitlines()[-2:]))
    if done.returncode:
        sys.exit(done.stderr)


def main():
    init, *steps, mock = documented_commands(ROOT / "docs/first-steps.md")
    run(init)
    with mock_process(*mock[1:]) as (port, result):
        for arguments in steps + documented_commands(ROOT / "docs/on-board.md"):
            run(arguments + ["--port", port] * (arguments[0] not in ("train", "plot")))
    print(f"{result['falls']} falls, counting each time that a command left it standing and nobody picked it up")
