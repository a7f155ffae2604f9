"""A recording's episodes as an animation."""

from pathlib import Path

from hil.link.messages import Mode
from hil.recording.reader import Recording
from sim.errors import InputError
from sim.render.picture import Painter

SECONDS_MAX = 12.0
FRAME_S = 0.04


def save_animation(recording: Recording, path: Path) -> None:
    """The first seconds under host control; of a fine-tuning run, the trial's."""
    ticks = recording.ticks[recording.ticks["mode"] == Mode.HOST]
    trial = recording.settings.get("finetune", {}).get("trial", {})
    captions = {episode["number"]: f"{name} policy" for name, episodes in trial.items() for episode in episodes}
    if captions:
        ticks = ticks[ticks["episode"] >= min(captions)]
    stride = round(FRAME_S / recording.robot.dt)
    painter, frames = Painter(recording.robot, zoom=2), []
    for tick in ticks[: round(SECONDS_MAX / recording.robot.dt) : stride]:
        state = tick["x"] - tick["goal"], tick["x_dot"], tick["theta"], tick["theta_dot"]
        frames.append(painter.draw(state, tick["force"], captions.get(int(tick["episode"]), "")).reduce(2))
    if not frames:
        raise InputError(f"{recording.folder} has no episode to animate. Plot it as a .png.")
    palette = frames[len(frames) // 2].quantize(48)
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)  # type: ignore[arg-type]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=1000 * stride * recording.robot.dt, loop=0)
