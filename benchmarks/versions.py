"""The versions that pyproject.toml allows. Needs `pip install uv`. Arguments: `wheels`, or `oldest` or `newest` and
the Python to use."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from benchmarks import row
from benchmarks.install import PIP, cloned, run

SYSTEMS = {
    "Linux, x86-64": "x86_64-manylinux_2_28",
    "Linux, ARM": "aarch64-manylinux_2_28",
    "Windows, x86-64": "x86_64-pc-windows-msvc",
    "Windows, ARM": "aarch64-pc-windows-msvc",
    "macOS, Apple silicon": "aarch64-apple-darwin",
    "macOS, Intel": "x86_64-apple-darwin",
}
PYTHONS = "3.13", "3.14", "3.15"
RESOLVE = (
    *(sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary=:all:", "--no-annotate", "--no-header"),
    "--excludes=without.txt",
)

# Between them these use every library but Stable-Baselines3 and ONNX.
TESTS = (
    "tests/sim/test_lanes.py",
    "tests/sim/test_render.py",
    "tests/sim/model/test_profile.py",
    "tests/hil/cli/test_page_options.py",
    "tests/hil/link/test_opening.py",
    "tests/hil/mock/test_world.py",
    "tests/hil/plot",
    "tests/hil/policy/test_file.py",
    "tests/hil/recording",
    "tests/hil/setup/test_report.py",
    "tests/hil/web/test_processes.py",
)
COMMANDS = "demo", "train --method=linear --steps=200000"
# torch and ONNX Runtime come late to a new Python, so only the oldest gets them.
OLDEST_TOO = "tests/hil/policy/test_from_sb3.py", "tests/hil/policy/test_to_onnx.py"


def wheels(clone):
    """Whether every library but torch has a wheel there, so that pip compiles none."""
    row("System", *PYTHONS)
    for label, system in SYSTEMS.items():
        asked = ([*RESOLVE, f"--python-platform={system}", f"--python-version={python}"] for python in PYTHONS)
        done = (subprocess.run([*one, clone / "pyproject.toml"], capture_output=True) for one in asked)
        row(label, *("no" if one.returncode else "yes" for one in done))


def tested(clone, python, oldest):
    project, pins, tools = clone / "pyproject.toml", Path("pins.txt"), Path("venv", "bin").resolve()
    choice = ("--resolution=lowest-direct", "--extra=onnx") if oldest else ()
    pins.write_text(run(*RESOLVE, project, f"--python={python}", *choice))
    direct = {Requirement(line).name for line in tomllib.loads(project.read_text())["project"]["dependencies"]}
    print(run(python, "--version"), *(pin for pin in pins.read_text().split() if pin.partition("==")[0] in direct))
    run(python, "-m", "venv", tools.parent)
    run(tools / "pip", "install", *PIP, "--no-deps", "-r", pins, "-e", clone)
    run(tools / "pip", "install", *PIP, "pytest", "hypothesis", *["torch", "sb3-contrib"] * oldest)
    own = os.environ | {"PYTHONPATH": ""}
    for arguments in COMMANDS:
        print(f"hil {arguments}:", run(tools / "hil", *arguments.split(), env=own), flush=True)
    tests = TESTS + OLDEST_TOO * oldest  # but for a film, whose library would choose its own version of Pillow
    sys.exit(
        subprocess.run(
            [tools / "pytest", "-q", "--tb=short", "-k", "not record_video", *tests], cwd=clone, env=own
        ).returncode
    )


def main(which="wheels", python=sys.executable):
    Path("without.txt").write_text("torch\n")  # whose usual build for Linux brings gigabytes of CUDA
    if which == "wheels":
        wheels(cloned())
    else:
        tested(cloned(), python, {"oldest": True, "newest": False}[which])
