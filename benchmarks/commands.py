"""Wall time and peak memory of whole commands, imports included, on small and large inputs."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import row
from tests.helpers import HIL

# Peak memory is inherited across a fork, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
begun = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - begun, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(arguments, repeats=2):
    command = [sys.executable, "-c", _MEASURE, *HIL, *arguments.split()]
    seconds, megabytes = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(repeats))
    row(f"hil {arguments}", f"{seconds:.2f} s", f"{megabytes:.0f} MB")


def lengthened(folder, name, hours):
    """The recording, repeated."""
    shutil.copytree(folder, name)
    header, *lines = Path(folder, "ticks.csv").read_text().splitlines(keepends=True)
    rests = [line.partition(",")[2] for line in lines]
    with Path(name, "ticks.csv").open("w") as file:
        file.write(header)
        file.writelines(f"{0.02 * n:.3f},{rests[n % len(rests)]}" for n in range(int(hours * 180_000)))


def main():
    for arguments in (
        *("--help", "init --yes", "flash --out=x.hex", "train", "eval policy.npz", "eval policy.npz --episodes=10000"),
        *("doctor --port=mock:// --yes", "calibrate --port=mock:// --yes --out=c.toml"),
        *("finetune policy.npz --port=mock:// --record=tuning", "deploy policy.npz --port=mock:// --yes"),
        *("train --task=drive --out=drive.npz", "eval drive.npz", "finetune drive.npz --port=mock:// --record=tuning"),
        *("export drive.npz", "run policy.npz --port=mock:// --seconds=60"),
    ):
        measure(arguments)
    for name, hours in (("1min", 1 / 60), ("1h", 1), ("10h", 10)):
        lengthened(max(Path("runs").iterdir()), name, hours)
        measure(f"identify {name}")
        measure(f"plot {name}")
    os.environ["NUMBA_CACHE_DIR"] = f"cold-{time.time_ns()}"
    print("With nothing compiled yet:")
    measure("demo", repeats=1)
