"""Pictures of recordings: traces, a fine-tuning sheet, and an animation."""

from pathlib import Path

from hil.plot.animation import save_animation
from hil.plot.sheet import sheet
from hil.plot.traces import traces
from hil.recording.reader import Recording
from sim.errors import InputError
from sim.files import Kind, StrPath, replacing

KINDS = {".png": Kind.PNG, ".svg": Kind.SVG, ".pdf": Kind.PDF, ".gif": Kind.GIF}


def plot(source: Recording | StrPath, out: StrPath | None = None, *, as_traces: bool = False) -> Path:
    """A `.gif` is an animation. Otherwise a fine-tuning run gives its sheet, and any other its traces."""
    recording = Recording.load(source)
    path = recording.folder / "plot.png" if out is None else Path(out)
    if path.suffix.lower() not in KINDS:
        raise InputError(f"Cannot write {path}. Use one of {', '.join(KINDS)}.")
    with replacing(path, KINDS[path.suffix.lower()]) as scratch:
        if path.suffix.lower() == ".gif":
            save_animation(recording, scratch)
        else:
            draw = sheet if "finetune" in recording.settings and not as_traces else traces
            draw(recording).savefig(scratch, dpi=100)
    return path
