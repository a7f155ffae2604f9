"""A recording's episodes as an animation."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hil.link.messages import Mode
from hil.plot.trial import trial_of
from hil.recording import COLUMNS
from hil.recording.reader import Recording
from sim.errors import InputError
from sim.render.picture import Painter
from sim.render.scene import Scene

SECONDS_MAX = 12.0
FRAME_S = 0.04


def save_animation(recording: Recording, path: Path) -> None:
    """The first seconds under host control; of a fine-tuning run, the trial's."""
    dt, trial = recording.robot.dt, trial_of(recording) if "finetune" in recording.settings else {}
    captions = {episode.number: f"{name} policy" for name, played in trial.items() for episode in played}
    shown = (recording.ticks["mode"] == Mode.HOST) & (recording.ticks["episode"] >= min(captions, default=0))
    ticks = recording.ticks[np.flatnonzero(shown)[: round(SECONDS_MAX / dt)]]
    if not len(ticks):
        raise InputError(f"{recording.folder} has no episode to animate. Plot it as a .png.")
    stride, painter = max(round(FRAME_S / dt), 1), Painter(recording.robot, zoom=2)
    frames = [
        painter.draw(scene, captions.get(int(episode), "")).reduce(2)
        for scene, episode in list(zip(_scenes(ticks, dt), ticks["episode"], strict=True))[::stride]
    ]
    palette = frames[len(frames) // 2].quantize(96)
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)  # type: ignore[arg-type]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=1000 * stride * dt, loop=0)


def _scenes(ticks: np.ndarray, dt: float) -> Iterator[Scene]:
    for episode in np.split(ticks, np.flatnonzero(np.diff(ticks["episode"])) + 1):
        steers = bool(episode["steered"].any())
        for tick in episode:
            signals = {name: float(tick[name]) for name in Scene._fields if name in COLUMNS}
            signals["x"] -= signals["goal"]
            yield Scene(steers, **signals, step=(tick["time_s"] - episode["time_s"][0]) / dt)
