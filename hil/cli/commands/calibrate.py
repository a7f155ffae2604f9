from argparse import Namespace
from pathlib import Path
from typing import Any

from hil.cli.inputs import LOCAL_PROFILE, chosen_profile, profile_source
from hil.cli.session import open_bench
from hil.cli.terminal import Report, confirm, table
from hil.setup.calibration import calibrate
from sim.errors import InputError
from sim.files import check_writable, replacing
from sim.profile_file import BUILT_IN, load_robot, save_profile, update_profile


def main(options: Namespace) -> Report:
    robot, source = load_robot(chosen_profile(options, hardware=True)), profile_source(options) or "reference"
    own_file = None if source.lower() in BUILT_IN else Path(source)
    out = check_writable(options.out or own_file or LOCAL_PROFILE)
    if out.exists() and not (options.out or own_file):
        raise InputError(f"{source!r} is built in, and {out} exists. Leave out --robot, or give --out.")
    if not confirm("Calibrating turns the wheels, and ends with the robot balancing. Go on?", options.yes):
        raise InputError("Nothing was changed.")

    found: dict[str, Any] = {}
    with open_bench(options, robot) as bench:
        for values in calibrate(bench, options.distance):
            found |= values
            with replacing(out) as scratch:
                if own_file:
                    scratch.write_bytes(own_file.read_bytes())
                else:
                    save_profile(robot, scratch)
                update_profile(scratch, found)
    before, after = robot.values(), robot.changed(found).values()
    rows = [(name, str(after[name]), f"(was {before[name]})" * (after[name] != before[name])) for name in found]
    return Report({"out": str(out), "values": found}, f"{table(list(rows))}\nWrote {out}. Next: `hil train`.")
