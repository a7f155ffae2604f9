from argparse import Namespace
from pathlib import Path

from hil.cli.terminal import Report
from hil.plot import plot
from hil.recording import TICKS_FILE
from sim.errors import InputError


def main(options: Namespace) -> Report:
    recording = options.recording or max(
        Path("runs").glob(f"*/{TICKS_FILE}"), key=lambda p: p.stat().st_mtime, default=None
    )
    if recording is None:
        raise InputError("There is no recording in runs/. Give its folder, or make one with `hil run`.")
    out = plot(recording, options.out, as_traces=options.traces)
    return Report({"out": str(out)}, f"Wrote {out}.")
