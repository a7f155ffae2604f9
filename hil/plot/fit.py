"""A fine-tuning run's fit: what the model predicts before and after, and what changed in the profile."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hil.plot.style import BLUE, GREEN, GREY, INK, ORANGE, RED, legend_inside, tidy
from hil.recording import FITTED_FILE
from hil.recording.reader import Recording
from hil.sysid.prediction import HEADING, HORIZON_S, TILT, WARM_UP, Segments, X, rolled
from sim.model.profile_file import load_robot

SHOWN_S = 3.0
SHOWN_EVERY = 4  # segments, so that at the usual rate they do not overlap
# For each of a fit's errors: its column in the segments, its label, and the unit shown with the factor to it.
QUANTITIES = {
    "position_m": (X, "position", "mm", 1000.0),
    "tilt_rad": (TILT, "tilt", "°", np.degrees(1)),
    "heading_rad": (HEADING, "heading", "°", np.degrees(1)),
}


def draw_predictions(panels: dict[str, Axes], recording: Recording, fit: dict[str, Any]) -> None:
    """`panels` has one for each of some QUANTITIES."""
    ticks = _stretch(recording)
    segments = Segments.of([replace(recording, ticks=ticks)])
    segments = segments.where(np.arange(len(segments)) % SHOWN_EVERY == 0)
    times = segments.times + recording.robot.dt * np.arange(segments.rows.shape[1] - WARM_UP)[:, None]
    models = [("profile", ORANGE, segments.predict(recording.robot, segments.balance_points))]
    if fit["improved"]:
        models.append(("fitted", BLUE, segments.predict(load_robot(recording.folder / FITTED_FILE))))
    recorded = {X: rolled(ticks[None])[0], TILT: ticks["theta"] + ticks["balance_point"], HEADING: ticks["heading"]}
    title = f"The model's {HORIZON_S:g} s predictions" + ", before and after fitting" * fit["improved"]
    for number, (key, axes) in enumerate(panels.items(), 1):
        column, label, unit, factor = QUANTITIES[key]
        axes.plot(ticks["time_s"], recorded[column] * factor, color=GREY, linewidth=4, alpha=0.6, label="recorded")
        starts = np.interp(segments.times, ticks["time_s"], recorded[column])
        for name, colour, predicted in models:
            changes = predicted[:, WARM_UP:, column].T - segments.rows[:, WARM_UP, column]
            changes[0] = 0
            shown = segments.steered | (column != HEADING)  # the firmware's own steering cannot be predicted
            off = f"{name}: {fit['errors'][key][name] * factor:.1f} {unit} off".replace(" °", "°")
            for line in axes.plot(times[:, shown], (starts + changes)[:, shown] * factor, color=colour, linewidth=1.3):
                line.set_label(off)
        legend_inside(axes)
        tidy(axes, f"{label} ({unit})", "time (s)" * (number == len(panels)), title * (number == 1))


def draw_changes(axes: Axes, fit: dict[str, Any]) -> None:
    colours = {"determined": GREEN, "effective": INK, "uncertain": RED}
    rows = [("", "profile", "fitted", "")]
    rows += [(v["name"].split(".")[1], f"{v['before']:.3g}", f"{v['after']:.3g}", v["status"]) for v in fit["values"]]
    for number, row in enumerate(rows):
        for x, align, words in zip((0.0, 0.55, 0.74, 0.78), ("left", "right", "right", "left"), row, strict=True):
            y = 1 - (number + 0.7) / len(rows)
            axes.text(x, y, words, ha=align, color=colours.get(row[3], GREY), parse_math=False)
    tidy(axes, title="What changed in the profile" if fit["improved"] else "The fit was no better, so nothing changed")
    axes.axis("off")


def _stretch(recording: Recording) -> np.ndarray:
    """Some seconds of rows, from a third of the way through those that a fit can use."""
    starts, times = Segments.of([recording]).times, recording.ticks["time_s"]
    start = (starts[len(starts) // 3] if len(starts) else times[0]) - (WARM_UP + 1.5) * recording.robot.dt
    return np.asarray(recording.ticks[(times >= start) & (times <= start + SHOWN_S)])
