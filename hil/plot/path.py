"""Where a recording went on the floor."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from hil.link.messages import Mode
from hil.plot.style import BLUE, GREEN, GREY, INK, RED, tidy
from hil.recording.reader import Recording
from sim.render.scene import floor_position

POINTS_MAX = 30_000  # ten minutes. A longer path is sampled, and shown as dots, since lines would cut its corners


def draw_path(axes: Axes, recording: Recording) -> None:
    """From above, with the robot facing right when it was stood up."""
    stride = len(recording.ticks) // POINTS_MAX + 1
    ticks, travel_m = recording.ticks[::stride], recording.robot.limits.travel_m
    ahead, left = floor_position(ticks["x"], ticks["y"], ticks["heading"])
    style = "-" if stride == 1 and len(ticks) > 1 else "."
    for mode, colour, label in ((Mode.HOLD, GREY, "hold"), (Mode.HOST, BLUE, "episodes")):
        shown = np.where(ticks["mode"] == mode, left, np.nan)
        axes.plot(ahead, shown, style, color=colour, linewidth=1, markersize=2, label=label, rasterized=stride > 1)
    axes.plot(0, 0, "o", color=GREEN, markeredgecolor=INK, label="home")
    axes.add_patch(Circle((0, 0), travel_m, fill=False, color=RED, linestyle=":", label="travel limit"))
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=4,
        frameon=False,
        fontsize=9,
        columnspacing=0.8,
        handlelength=1.2,
        borderaxespad=0,
    )
    axes.locator_params(nbins=5)
    axes.set_aspect("equal", adjustable="datalim")
    tidy(axes, "left of home (m)", "ahead of home (m)")
