"""Writing a fitted profile without losing what the user wrote in theirs."""

import re
from pathlib import Path

from hil.recording import FITTED_FILE, PROFILE_FILE, TICKS_FILE
from hil.sysid.identification import NOTE, STATUSES, Fit
from hil.sysid.shooting import inertias_of
from sim.errors import InputError
from sim.files import Kind, StrPath, check_writable, replacing
from sim.model.profile import RobotProfile
from sim.model.profile_file import load_robot, save_profile, update_profile

_OPENING = f"# {NOTE.partition('.')[0]}."
_OLD_NOTE = re.compile(rf"\A{re.escape(_OPENING)}.*\n(# ({'|'.join(STATUSES)}): .*\n)*", re.IGNORECASE)


def check_out(path: StrPath) -> Path:
    out = check_writable(path, Kind.PROFILE)
    if (file := out.resolve()).name == PROFILE_FILE and file.with_name(TICKS_FILE).exists():
        raise InputError(f"{out} says how its recording was made, so it is left alone. Choose another name.")
    return out


def save_fit(fit: Fit, out: Path, source: Path | None = None) -> None:
    """The comments are those of `out`, else those of `source`, the file of the profile that was fitted."""
    if _describes(out, fit.robot):
        source = out
    elif _text(out) and not (out.name == FITTED_FILE and _text(out).startswith(_OPENING)):
        raise InputError(f"{out} is not a profile of this robot, so it is left alone. Choose another name.")
    if source is None:
        save_profile(fit.robot, out, fit.note())
        return
    old, robot = load_robot(source).values(), fit.robot
    # A line cannot be taken out of the file, so an inertia that is left to its estimate gets that as its value.
    estimates = inertias_of(robot)
    changes = {name: estimates.get(name, value) for name, value in robot.values().items() if value != old[name]}
    note = "".join(f"# {line}\n" for line in fit.note().splitlines())
    with replacing(out) as scratch:
        scratch.write_text(note + _OLD_NOTE.sub("", _text(source)), encoding="utf-8")
        update_profile(scratch, changes)


def _describes(file: Path, robot: RobotProfile) -> bool:
    try:
        old = load_robot(file)
    except InputError:
        return False
    return (old.name, old.pins) == (robot.name, robot.pins)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
