import math
from argparse import Namespace

from hil.cli.inputs import profile_source
from hil.cli.terminal import Report, table
from hil.learn.identification import identify
from sim.files import check_writable
from sim.profile_file import save_profile


def main(options: Namespace) -> Report:
    out = check_writable(options.out)
    fit = identify(options.recordings, profile_source(options))
    save_profile(fit.robot, out, fit.note())
    values: list[tuple[str, ...]] = [("", "profile", "fitted", "")]
    values += [(one.name, f"{one.before:.4g}", f"{one.after:.4g}", one.status) for one in fit.findings]
    errors: list[tuple[str, ...]] = [("Error after 0.2 s, on data left out", "profile", "fitted", "no change")]
    for label, key, factor in (
        ("position, mm", "position_m", 1000),
        ("tilt, degrees", "tilt_rad", math.degrees(1)),
    ):
        errors.append((label, *(f"{error * factor:.2f}" for error in fit.errors[key].values())))
    legend = "Effective values predict well together, but are not measurements. Uncertain ones need livelier data."
    return Report(fit.summary() | {"out": str(out)}, f"{table(values)}\n{legend}\n\n{table(errors)}\nWrote {out}.")
