"""Writing a recording without ever making the control loop wait for the disk."""

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from hil.exits import exit_on_sigterm
from hil.link.connection import Connection
from hil.link.messages import NO_DELAY, TILT_SCALE, Flag, Mode, Telemetry
from hil.recording import COLUMNS, FORMAT, PROFILE_FILE, SETTINGS_FILE, TICKS_FILE
from hil.robot.causes import describe, name_of
from hil.robot.safety import pose_of
from sim.errors import InputError, RobotError
from sim.files import StrPath, replacing
from sim.model.profile import RobotProfile
from sim.model.profile_file import save_profile

FLUSH_S = 0.2
_MODES = {mode.value: mode.name.lower() for mode in Mode}
_CAUSES = [name_of(describe(cause)) for cause in range(256)]


class Recorder:
    """Makes a new dated folder inside `parent`."""

    def __init__(
        self, parent: StrPath, robot: RobotProfile, label: str = "env", settings: Mapping[str, Any] | None = None
    ) -> None:
        self.task = (0.0, 0.0)  # goal and force, which only the host knows
        self._dt = robot.dt
        self._tick, self._sequence = -1, 0
        self._rows: deque[tuple[Telemetry, tuple[float, float], int]] = deque()
        self._writing = threading.Lock()
        self._closing = threading.Event()
        self._error: OSError | None = None
        try:
            self.folder = _new_folder(Path(parent), label)
            save_profile(robot, self.folder / PROFILE_FILE, "The profile with which this recording began.")
            self._settings: dict[str, Any] = {"format": FORMAT}
            self.note(settings or {})
            self._file = (self.folder / TICKS_FILE).open("wb")
        except OSError as error:
            raise InputError(f"Cannot record in {parent}: {error.strerror}. Choose another folder.") from None
        self._file.write(",".join(COLUMNS).encode() + b"\n")
        threading.Thread(target=self._keep_writing, name="recorder", daemon=True).start()
        exit_on_sigterm()

    def listener(self, link: Connection) -> Callable[[Telemetry], None]:
        return lambda state: self._rows.append((state, self.task, link.bad_frames + link.device_bad_frames))

    def note(self, settings: Mapping[str, Any]) -> None:
        """Add to the settings file. Call it between episodes."""
        self._settings |= settings
        with replacing(self.folder / SETTINGS_FILE) as scratch:
            scratch.write_text(json.dumps(self._settings, indent=2, default=str) + "\n", encoding="utf-8")

    def flush(self) -> None:
        self._write()
        if self._error:
            raise RobotError(f"The recording in {self.folder} is cut short: {self._error.strerror}. Free some space.")

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            try:
                self.flush()
            finally:
                with self._writing:
                    self._file.raw.close()

    def _keep_writing(self) -> None:
        while not self._closing.wait(FLUSH_S):
            self._write()

    def _write(self) -> None:
        with self._writing:
            lines = [self._line(*self._rows.popleft()) for _ in range(len(self._rows))]
            if not (self._error or self._file.closed):
                try:
                    self._file.write("".join(lines).encode())
                    self._file.flush()
                except OSError as error:
                    self._error = error

    def _line(self, state: Telemetry, task: tuple[float, float], bad_frames: int) -> str:
        counted = state.flags & Flag.CONFIGURED and self._tick >= 0  # a restarted device counts anew
        self._tick += (state.sequence - self._sequence) & 0xFFFF if counted else 1
        self._sequence = state.sequence
        x, speed, tilt, tilt_rate = pose_of(state)
        goal, force = task if state.mode == Mode.HOST else (0.0, 0.0)
        delay_ms = 0 if state.delay_us == NO_DELAY else state.delay_us / 1000
        return (
            f"{self._tick * self._dt:.3f},{state.episode},{_MODES.get(state.mode, 'fault')},{_CAUSES[state.cause]},"
            f"{x:.4f},{speed:.4f},{tilt:.4f},{tilt_rate:.4f},{state.balance_point / TILT_SCALE:.4f},"
            f"{state.duty},{delay_ms:.2f},{state.battery_mv / 1000:.2f},{goal:.4f},{force:.3f},{bad_frames}\n"
        )


def _new_folder(parent: Path, label: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    name = f"{datetime.now():%Y-%m-%d_%H%M%S}_{label}"
    folders = (parent / (f"{name}_{n}" if n > 1 else name) for n in itertools.count(1))
    while True:
        try:
            (folder := next(folders)).mkdir()
        except FileExistsError:
            continue
        return folder
