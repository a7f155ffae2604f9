"""A fine-tuning run on one sheet: the model before and after, what changed, and the trial."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hil.link.messages import Mode
from hil.plot.style import BLUE, GREEN, GREY, INK, ORANGE, RED, tidy
from hil.recording import FITTED_FILE
from hil.recording.reader import Recording
from hil.sysid.prediction import TILT, WARM_UP, Segments, X
from sim.errors import InputError
from sim.model.profile_file import load_robot

SHOWN_S = 3.0
_POLICIES = {"original": ORANGE, "tuned": BLUE}


def sheet(recording: Recording) -> Figure:
    try:
        return _sheet(recording, recording.settings["finetune"])
    except (KeyError, TypeError):
        raise InputError(f"The settings in {recording.folder} are damaged. Plot it with --traces.") from None


def _sheet(recording: Recording, result: dict[str, Any]) -> Figure:
    fitted = "fit" in result
    layout: Any = [["position", "changes"], ["tilt", "changes"]] * fitted + [["trial", "returns"]]
    figure = Figure((12, 8.4 if fitted else 3.6), layout="constrained")
    axes = figure.subplot_mosaic(layout, width_ratios=[3, 2])
    title = f"Fine-tuning {recording.robot.name}: {result['robot_seconds']:.0f} s under host control, "
    figure.suptitle(f"{title}{result['falls']} falls, kept the {result['kept']} policy", fontsize=14, parse_math=False)
    if fitted:
        _predictions(axes["position"], axes["tilt"], recording, result["fit"]["errors"])
        _changes(axes["changes"], result["fit"]["values"])
    _trial(axes["trial"], recording, result["trial"])
    _returns(axes["returns"], result["trial"])
    return figure


def _predictions(position: Axes, tilt: Axes, recording: Recording, errors: dict[str, dict[str, float]]) -> None:
    segments, dt = Segments.of([recording]), recording.robot.dt
    if not len(segments):
        return
    start = segments.times[len(segments) // 3]
    segments = segments.where((segments.times >= start) & (segments.times < start + SHOWN_S))
    segments = segments.where(np.arange(len(segments)) % 4 == 0)
    times = (segments.times[:, None] + dt * np.arange(segments.rows.shape[1] - WARM_UP)).T
    models = (
        ("profile", ORANGE, segments.predict(recording.robot, segments.balance_points)),
        ("fitted", BLUE, segments.predict(load_robot(recording.folder / FITTED_FILE))),
    )
    ticks = recording.ticks[(recording.ticks["time_s"] >= start) & (recording.ticks["time_s"] <= times.max())]
    for axes, column, recorded, key, factor, unit in (
        (position, X, ticks["x"], "position_m", 1000, "mm"),
        (tilt, TILT, ticks["theta"] + ticks["balance_point"], "tilt_rad", np.degrees(1), "°"),
    ):
        axes.plot(ticks["time_s"], recorded * factor, color=GREY, linewidth=4, alpha=0.6, label="recorded")
        for name, colour, predicted in models:
            predicted[:, WARM_UP] = segments.rows[:, WARM_UP, :3]
            lines = axes.plot(times, predicted[:, WARM_UP:, column].T * factor, color=colour, linewidth=1.3)
            lines[0].set_label(f"{name}: {errors[key][name] * factor:.1f} {unit} off")
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.22 * (high - low))
        axes.legend(loc="upper right", ncols=3, frameon=False, fontsize=9)
    tidy(position, "position (mm)", title="The model's 0.2 s predictions, before and after fitting")
    tidy(tilt, "tilt (°)", "time (s)")


def _changes(axes: Axes, values: list[dict[str, Any]]) -> None:
    colours = {"determined": GREEN, "effective": INK, "uncertain": RED}
    rows = [("", "profile", "fitted", "")]
    rows += [(v["name"].split(".")[1], f"{v['before']:.3g}", f"{v['after']:.3g}", v["status"]) for v in values]
    for number, row in enumerate(rows):
        for x, align, words in zip((0.0, 0.55, 0.74, 0.78), ("left", "right", "right", "left"), row, strict=True):
            axes.text(x, 1 - (number + 0.7) / len(rows), words, ha=align, color=colours.get(row[3], GREY))
    tidy(axes, title="What changed in the profile")
    axes.axis("off")


def _trial(axes: Axes, recording: Recording, trial: dict[str, list[dict[str, Any]]]) -> None:
    driven = recording.ticks[recording.ticks["mode"] == Mode.HOST]
    axes.axhspan(-0.1, 0.1, color=GREEN, alpha=0.12, lw=0)
    for name, colour in _POLICIES.items():
        axes.plot([], color=colour, label=name)
        for episode in trial[name]:
            ticks = driven[driven["episode"] == episode["number"]]
            times, offsets = ticks["time_s"] - ticks["time_s"][:1], ticks["x"] - ticks["goal"]
            axes.plot(times, offsets, color=colour, linewidth=1.3)
            if episode["terminated"]:
                axes.plot(times[-1:], offsets[-1:], "x", color=RED)
    axes.plot([], "x", color=RED, label="take-over")
    axes.legend(loc="upper right", ncols=3, frameon=False, fontsize=9)
    axes.margins(y=0.15)
    tidy(axes, "distance to the goal (m)", "time in the episode (s)", "The trial")


def _returns(axes: Axes, trial: dict[str, list[dict[str, Any]]]) -> None:
    for shift, (name, colour) in zip((-0.2, 0.2), _POLICIES.items(), strict=True):
        totals = [episode["total"] for episode in trial[name]]
        axes.bar_label(
            axes.bar(np.arange(len(totals)) + 1 + shift, totals, 0.4, color=colour), fmt=lambda total: str(round(total))
        )
    axes.set_xticks(np.arange(len(trial["tuned"])) + 1)
    axes.margins(y=0.12)
    tidy(axes, "return", "goal", "Return of each episode")
