"""Each way of installing, into a new environment, run from an empty folder. It installs the committed state."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import row
from tests.helpers import ROOT


def run(*command, **settings):
    return subprocess.run(command, capture_output=True, text=True, **settings)


def main():
    run("git", "clone", ROOT, "clone", check=True)
    run(sys.executable, "-m", "build", "clone", "--outdir=dist", check=True)
    wheel, sdist = (next(Path("dist").glob(pattern)).resolve() for pattern in ("*.whl", "*.tar.gz"))
    no_compiler = {"CC": "no-such-compiler"}
    row("Source", "hil demo", "hil flash --out", "hil eval lqr")
    for number, (label, source, variables) in enumerate(
        [
            ("wheel, no compiler", wheel, no_compiler),
            ("sdist", sdist, {}),
            ("git+file", f"git+{Path('clone').resolve().as_uri()}", {}),
            ("sdist, no compiler", sdist, no_compiler),
        ]
    ):
        (empty := Path(f"empty-{number}")).mkdir()
        tools, environment = Path(f"venv-{number}", "bin").resolve(), os.environ | variables | {"PYTHONPATH": ""}
        run(sys.executable, "-m", "venv", tools.parent, check=True)
        run(
            tools / "pip",
            "install",
            "--no-cache-dir",
            "-c",
            ROOT / "constraints.txt",
            source,
            env=environment,
            check=True,
        )
        results = []
        for arguments in ("demo", "flash --robot=reference --out=image.hex", "eval lqr"):
            begun = time.monotonic()
            done = run(tools / "hil", *arguments.split(), cwd=empty, env=environment)
            results.append(done.stderr.splitlines()[-1] if done.returncode else f"{time.monotonic() - begun:.0f} s")
        row(label, *results)
