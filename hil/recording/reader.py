"""Reading a recording, also after a crash or a trip through a spreadsheet."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from hil.link.messages import Cause, Mode
from hil.recording import COLUMNS, FORMAT, LIMIT_BYTES, PROFILE_FILE, REQUIRED, SETTINGS_FILE, TICKS_FILE
from sim.errors import InputError
from sim.files import StrPath, check_readable
from sim.model.profile import RobotProfile
from sim.model.profile_file import load_robot

# What tells robots apart, as the share by which each may differ.
_SAME_WITHIN = {
    "link.rate_hz": 0.0,
    # These scale the recorded positions.
    "wheels.radius_m": 0.02,
    "calibration.edges_per_turn": 0.02,
    # These may be a little off when measured again.
    "body.mass_kg": 0.1,
    "body.height_m": 0.1,
    "wheels.track_m": 0.1,
    "motor.gear_ratio": 0.05,
    "motor.rated_v": 0.1,
    "battery.nominal_v": 0.1,
}
_SAME_UNTIL_FITTED = dict.fromkeys(("body.com_height_m", "motor.stall_torque_nm", "motor.no_load_rpm"), 0.1)
_SAME = ("name", "calibration.imu_axes", "calibration.motor_signs", "calibration.encoder_signs")
_NUMBER_MAX, _REWARD_MAX = 1e9, 1e30  # beyond any measurement, and as much as a sum in 32 bits can take
_MEND_SETTINGS = 'Mend it, or replace its whole text by {"format": 1}, with which any recording\'s table opens.'
_LINE_MAX = 4000
_CHUNK_BYTES = 2_000_000
_WORDS: dict[str, dict[str, int]] = {
    "mode": {mode.name.lower(): mode for mode in Mode},
    "cause": {cause.name.lower(): cause for cause in Cause} | {"": Cause.NONE},
}
_TICK = np.dtype([(name, np.uint8 if name in _WORDS else "f8" if name == "time_s" else "f4") for name in COLUMNS])


@dataclass(frozen=True)
class Recording:
    """`ticks` has a field for each column, with `mode` and `cause` as Mode and Cause numbers.

    A column that its format did not have is zero, but each wheel then has the one `duty`.
    """

    folder: Path
    robot: RobotProfile
    settings: dict[str, Any]
    ticks: np.ndarray

    @classmethod
    def load(cls, path: "StrPath | Recording") -> "Recording":
        """From a recording's folder, or a CSV file in it."""
        if isinstance(path, Recording):
            return path
        table = Path(path) / TICKS_FILE if Path(path).is_dir() else Path(path)
        folder = check_readable(table, "recording", LIMIT_BYTES).parent
        settings_file = folder / SETTINGS_FILE
        version = _settings(settings_file)["format"] if settings_file.exists() else 1
        rows = bytearray()  # it grows in place, where joining arrays would hold every row twice
        try:
            with table.open(encoding="utf-8-sig") as file:
                for chunk in _chunks(file, table, REQUIRED[version]):
                    rows += chunk.tobytes()
        except UnicodeDecodeError:
            raise InputError(f"{table} is not UTF-8 text. If it is a recording, save it as CSV UTF-8.") from None
        ticks = np.frombuffer(rows, _TICK)
        if not len(ticks):
            raise InputError(f"{table} has no rows. Record again with `hil run`.")
        if (back := np.flatnonzero(np.diff(ticks["time_s"]) < 0)).size:
            raise InputError(f"{table}: time_s goes back after {ticks['time_s'][back[0]]:g}. Sort the rows by it.")
        if not (folder / PROFILE_FILE).exists():
            raise InputError(f"{folder} has no {PROFILE_FILE}. Keep a recording's files together in their folder.")
        return cls(folder, load_robot(folder / PROFILE_FILE), _settings(settings_file), ticks)

    def check_made_with(self, robot: RobotProfile, unfitted: bool = False) -> None:
        """Refuse another robot's recording, whose fit would give this one the wrong gains.

        If both profiles are `unfitted`, the values that a fit would change must agree too.
        """
        shares = _SAME_WITHIN | _SAME_UNTIL_FITTED if unfitted else _SAME_WITHIN
        then, now = self.robot.values(), robot.values()
        then["name"], now["name"] = self.robot.name, robot.name
        names = [name for name, share in shares.items() if abs(then[name] / now[name] - 1) > share]
        names += [name for name in _SAME if then[name] != now[name]]
        if names:
            differences = "; ".join(f"{name} was {then[name]!r}, and is {now[name]!r} here" for name in names[:4])
            raise InputError(
                f"{self.folder} was recorded with another robot: {differences}. Give that robot's profile, or record "
                f"again. If it is this robot, make the same change in {self.folder / PROFILE_FILE}."
            )

    def has(self, column: str) -> bool:
        """Whether it was recorded, and not only filled in with zeros."""
        return column in REQUIRED[self.settings["format"]] or bool(self.ticks[column].any())

    @property
    def host_seconds(self) -> float:
        return np.count_nonzero(self.ticks["mode"] == Mode.HOST) * self.robot.dt


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(check_readable(path, "recording's settings", 1_000_000).read_text("utf-8-sig"))
        version = settings["format"]
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged in line {error.lineno}: {error.msg}. {_MEND_SETTINGS}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        version = None
    if not isinstance(version, int | float):
        raise InputError(f'{path} needs a number for "format", without quotes. {_MEND_SETTINGS}')
    if version not in REQUIRED:
        raise InputError(f"{path} has format {version}, and this version reads 1 to {FORMAT}. Upgrade the package.")
    return dict(settings)


def _chunks(file: TextIO, path: Path, required: tuple[str, ...]) -> Iterator[np.ndarray]:
    number, separator, names = _header(file, path, required)
    columns = {name: names.index(name) for name in COLUMNS if name in names}
    while text := file.read(_CHUNK_BYTES) + file.readline(_LINE_MAX):
        text = text.replace("−", "-")  # a Nordic spreadsheet's minus
        lines = (text if separator == "," else text.replace(",", ".")).lower().split("\n")
        if lines[-1].count(separator) < len(names) - 1 or lines[-1].endswith((separator, "-", ".")):
            lines.pop()  # empty, or cut short by a crash
        try:
            yield _parse(lines, separator, columns)
        except ValueError:
            for at, line in enumerate(lines, number + 1):
                if not _parses(line, separator, columns):
                    raise InputError(f"{path}, line {at}: {_fault(line, separator, columns)}") from None
            at = next((at for at, line in enumerate(lines, number + 1) if line.count('"') % 2), number + 1)
            raise InputError(f"{path}, line {at}: a quotation mark is not closed. Close it, or delete it.") from None
        number += len(lines)


def _parses(line: str, separator: str, columns: dict[str, int]) -> bool:
    try:
        _parse([line], separator, columns)
    except ValueError:
        return False
    return True


def _fault(line: str, separator: str, columns: dict[str, int]) -> str:
    """Names the first cell that cannot be read."""
    name = next(name for name, at in columns.items() if not _parses(line, separator, {name: at}))
    cell = "".join(line.split(separator)[columns[name] :][:1])[:40]
    wanted = f"one of {', '.join(filter(None, _WORDS[name]))}" if name in _WORDS else "a plain number"
    return f"{name} is {cell!r}, but should be {wanted}. Mend it, or delete the line."


def _header(file: TextIO, path: Path, required: tuple[str, ...]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names. A title may stand above it."""
    for number, line in enumerate(itertools.islice(iter(lambda: file.readline(_LINE_MAX), ""), 20), 1):
        for separator in ",;\t|":
            names = [re.sub(r"[\s-]+", "_", name.strip(' "\n').lower()) for name in line.split(separator)]
            if COLUMNS[0] in names and len(names) > 1:
                if wrong := [name for name in COLUMNS if not (name in required) <= names.count(name) <= 1]:
                    raise InputError(f"{path} needs exactly one column for {', '.join(wrong)}. Restore the header.")
                return number, separator, names
    raise InputError(f"{path} is not a recording: it has no header with {COLUMNS[0]}. Give a folder from runs/.")


def _parse(lines: list[str], separator: str, columns: dict[str, int]) -> np.ndarray:
    blank = separator + ' "'
    rows = [line for line in lines if line.strip(blank)]
    ticks = np.zeros(len(rows), _TICK)
    if rows:
        kinds, used = [(name, "U16" if name in _WORDS else np.float64) for name in columns], list(columns.values())
        table = np.loadtxt(rows, kinds, comments=None, delimiter=separator, usecols=used, quotechar='"', ndmin=1)
        if len(table) != len(rows):
            raise ValueError("an open quotation has swallowed rows")
        for name in columns:
            values = table[name]
            if name in _WORDS:
                words, values = np.char.strip(values), np.full(len(rows), np.nan)
                for word, code in _WORDS[name].items():
                    values[words == word] = code
            if not (np.abs(values) < (_REWARD_MAX if name == "reward" else _NUMBER_MAX)).all():
                raise ValueError(name)
            ticks[name] = values
    for name in {"duty_left", "duty_right"} - columns.keys():
        ticks[name] = ticks["duty"]
    return ticks
