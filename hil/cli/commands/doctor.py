from argparse import Namespace
from dataclasses import asdict

from hil.cli.inputs import chosen_profile
from hil.cli.session import open_bench
from hil.cli.terminal import Report, confirm, say
from hil.setup.doctor import examine
from sim.model.profile_file import load_robot


def main(options: Namespace) -> Report:
    checks = []
    with open_bench(options, load_robot(chosen_profile(options, hardware=True))) as bench:
        for check in examine(bench, lambda: confirm("Turn the wheels a little, to test them?", options.yes)):
            checks.append(check)
            say(f"{'  ok' if check.ok else 'FAIL'}  {check.name}: {check.words}")
    failed = [check.name for check in checks if not check.ok]
    untested = "" if any("motor" in check.name for check in checks) else " The motors and encoders were not tested."
    data = {"ok": not failed, "checks": [asdict(check) for check in checks]}
    if failed:
        return Report(data, "", f"To mend: {', '.join(failed)}.{untested}")
    return Report(data, f"All {len(checks)} checks passed.{untested}")
