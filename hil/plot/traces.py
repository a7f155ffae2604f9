"""A recording against time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hil.link.messages import Cause, Mode
from hil.plot.style import BINS, BLUE, GREEN, GREY, ORANGE, RED, thinned, tidy
from hil.recording.reader import Recording

LABELS_MAX = 25


def traces(recording: Recording) -> Figure:
    ticks = recording.ticks
    times, host = ticks["time_s"], ticks["mode"] == Mode.HOST
    up = host | (ticks["mode"] == Mode.HOLD)
    up = up if up.any() else ~up  # while the robot lies or is carried, its tilt would dwarf the rest
    panels = (
        ("position (m)", "x", 1, up),
        ("speed (m/s)", "x_dot", 1, up),
        ("tilt (°)", "theta", np.degrees(1), up),
        ("tilt rate (°/s)", "theta_dot", np.degrees(1), up),
        ("duty (of 255)", "duty", 1, up),
        ("delay (ms)", "delay_ms", 1, host),
        ("battery (V)", "battery_v", 1, ticks["battery_v"] > 0),
    )
    figure = Figure((12, 10), layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, height_ratios=[2, 1.3, 2, 1.3, 1.5, 1, 1])
    for axes, (label, column, factor, shown) in zip(all_axes, panels, strict=True):
        axes.plot(*thinned(times, np.where(shown, ticks[column] * factor, np.nan)), color=BLUE, linewidth=0.9)
        _mark(axes, ticks, named=axes is all_axes[0])
        tidy(axes, label)
    top = all_axes[0]
    top.plot(*thinned(times, np.where(host, ticks["goal"], np.nan)), color=GREEN, linestyle="--", label="goal")
    figure.legend(*top.get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False)
    top.set_title(f"{recording.robot.name}, {recording.folder.resolve().name}", loc="left", parse_math=False)
    for axes in all_axes[-2:]:
        axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    all_axes[-1].set(xlabel="time (s)", xlim=(times[0], times[-1] + recording.robot.dt))
    figure.align_ylabels()
    return figure


def _mark(axes: Axes, ticks: np.ndarray, named: bool) -> None:
    """Shade hold, and draw a line at each take-over and fault."""
    modes, times, full_height = ticks["mode"], ticks["time_s"], axes.get_xaxis_transform()
    some = slice(None, None, len(times) // (4 * BINS) + 1)
    holding = modes[some] == Mode.HOLD
    axes.fill_between(
        times[some], 0, 1, where=holding, color=GREY, alpha=0.18, lw=0, transform=full_height, label="hold"
    )
    changes = ticks[1:][(modes[1:] != modes[:-1]) & (ticks["cause"][1:] != Cause.NONE)]
    for mode, colour, label in ((Mode.HOLD, ORANGE, "take-over"), (Mode.FAULT, RED, "fault")):
        events = changes[changes["mode"] == mode]
        events = events[np.unique((events["time_s"] * BINS / (times[-1] + 1)).astype(int), return_index=True)[1]]
        axes.vlines(events["time_s"], 0, 1, colour, linewidth=1.2, transform=full_height, label=label)
        for event in events if named and len(events) <= LABELS_MAX else ():
            name = Cause(event["cause"]).name.lower()
            axes.text(
                event["time_s"],
                0.98,
                name,
                color=colour,
                rotation=90,
                va="top",
                ha="right",
                transform=full_height,
            )
