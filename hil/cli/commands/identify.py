import math
from argparse import Namespace
from pathlib import Path

from hil.cli.inputs import profile_source
from hil.cli.terminal import Report, table
from hil.sysid.fit_file import check_out, save_fit
from hil.sysid.identification import identify
from sim.model.profile_file import BUILT_IN

_SHOWN_AS = {
    "position_m": ("position, mm", 1000),
    "tilt_rad": ("tilt, degrees", math.degrees(1)),
    "heading_rad": ("heading, degrees", math.degrees(1)),
}


def main(options: Namespace) -> Report:
    out, source = check_out(options.out), profile_source(options)
    fit = identify(options.recordings, source)
    values: list[tuple[str, ...]] = [("", "profile", "fitted", "")]
    values += [(one.name, f"{one.before:.4g}", f"{one.after:.4g}", one.status) for one in fit.findings]
    errors: list[tuple[str, ...]] = [("Error after 0.2 s, on data left out", "profile", "fitted", "no change")]
    for quantity, models in fit.errors.items():
        label, factor = _SHOWN_AS[quantity]
        errors.append((label, *(f"{error * factor:.2f}" for error in models.values())))
    if not fit.improved:
        verdict = (
            "The fit does not predict clearly better than the profile, so nothing was written. "
            "Either the profile is right, or these data are too calm; `hil finetune` records livelier ones."
        )
        return Report(fit.summary() | {"out": None}, f"{table(errors)}\n{verdict}")
    save_fit(fit, out, Path(source) if source and source.lower() not in BUILT_IN else None)
    legend = (
        "Effective values predict well together, but are not measurements. "
        "Uncertain ones stay as they were, and need livelier data."
    )
    return Report(fit.summary() | {"out": str(out)}, f"{table(values)}\n{legend}\n\n{table(errors)}\nWrote {out}.")
