"""What the figures share."""

import numpy as np
from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, RED, GREY, INK = "#2f6fb3", "#e08a1e", "#2e9160", "#c8372d", "#9aa0a8", "#23272e"
BINS = 2500


def tidy(axes: Axes, ylabel: str = "", xlabel: str = "", title: str = "") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    axes.set(ylabel=ylabel, xlabel=xlabel)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")


def thinned(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A long trace as the lowest and highest of each stretch, which looks the same and draws at once."""
    if len(times) <= 4 * BINS:
        return times, values
    starts = np.arange(0, len(times), len(times) // BINS)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return np.repeat(times[starts], 2), extremes.ravel()
