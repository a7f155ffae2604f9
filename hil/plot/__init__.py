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
    animated = path.suffix.lower() == ".gif"
    tuning = "finetune" in recording.settings and (animated or not as_traces)
    with replacing(path, KINDS[path.suffix.lower()]) as scratch:
        try:
            if animated:
                save_animation(recording, scratch)
            else:
                (sheet if tuning else traces)(recording).savefig(scratch, dpi=100)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            if isinstance(error, InputError) or not tuning:
                raise
            raise InputError(
                f"The settings in {recording.folder} are damaged. Plot it as a .png with --traces."
            ) from error
    return path
