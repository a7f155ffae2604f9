"""A fine-tuning run's trial: what each policy was asked, what it did, and what it earned."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from hil.link.messages import Mode
from hil.plot.style import BLUE, GREEN, GREY, ORANGE, RED, legend_inside, tidy
from hil.recording.reader import Recording
from sim.tasks.lqr import COMMAND_OF
from sim.tasks.signals import OBSERVABLE

BONUS_M = 0.1  # within this of the goal, `balance` pays its bonus
PAIR_GAP = 1.05  # pairs that are laid end to end begin this many of the longest episode apart
POLICIES = {"original": ORANGE, "tuned": BLUE}
_ASKED: dict[str, Any] = {"linewidth": 4, "alpha": 0.25, "zorder": 1}
LABEL_LETTERS = 5  # fit across a bar
_WORDS = {"x_dot": "speed", "turn_rate": "turn rate"}


class Played(NamedTuple):
    number: int
    ticks: np.ndarray  # under host control
    total: float
    terminated: bool

    @property
    def times(self) -> np.ndarray:
        return np.asarray(self.ticks["time_s"] - self.ticks["time_s"][:1])


Trial = dict[str, list[Played]]


def trial_of(recording: Recording) -> Trial:
    ticks, noted = recording.ticks, recording.settings["finetune"]["trial"]
    host = ticks["mode"] == Mode.HOST

    def played(episode: dict[str, Any]) -> Played:
        number = int(episode["number"])
        return Played(
            number, ticks[host & (ticks["episode"] == number)], float(episode["total"]), bool(episode["terminated"])
        )

    return {name: list(map(played, noted[name])) for name in POLICIES}


def followed(trial: Trial) -> list[str]:
    """The signals that had a command to follow. With none, there was a goal to go to."""
    episodes = [episode.ticks for played in trial.values() for episode in played]
    if any(ticks["steered"].any() for ticks in episodes):
        return list(COMMAND_OF)
    return [name for name, command in COMMAND_OF.items() if any(ticks[command].any() for ticks in episodes)]


def draw_approach(axes: Axes, trial: Trial, bonus: bool) -> None:
    if bonus:
        axes.axhspan(-BONUS_M, BONUS_M, color=GREEN, alpha=0.12, lw=0)
    for name, played in trial.items():
        for episode in played:
            _draw_episode(axes, name, episode, episode.times, episode.ticks["x"] - episode.ticks["goal"])
    legend_inside(axes)
    tidy(axes, "distance to the goal (m)", "time in the episode (s)", "The trial")


def draw_following(panels: Sequence[Axes], signals: Sequence[str], trial: Trial) -> None:
    """The pairs of episodes end to end, since each pair has its own commands."""
    apart_s = PAIR_GAP * max(episode.times.max(initial=0) for played in trial.values() for episode in played)
    for axes, signal in zip(panels, signals, strict=True):
        for name, played in trial.items():
            for pair, episode in enumerate(played):
                times, asked = pair * apart_s + episode.times, episode.ticks[COMMAND_OF[signal]]
                axes.plot(times, asked, color=POLICIES[name], drawstyle="steps-pre", **_ASKED)
                _draw_episode(axes, name, episode, times, episode.ticks[signal])
                if pair:
                    axes.axvline(pair * apart_s, ymax=0.82, color=GREY, linewidth=0.8)
        axes.plot([], color=GREY, label="asked of each", **_ASKED)
        legend_inside(axes)
        first, last = axes is panels[0], axes is panels[-1]
        label = f"{_WORDS.get(signal, signal)} ({OBSERVABLE[signal].unit})"
        tidy(axes, label, "time, with the pairs of episodes end to end (s)" * last, "The trial" * first)


def draw_returns(axes: Axes, trial: Trial) -> None:
    labels = {
        name: [f"{one.total:.{'0f' if 100 <= abs(one.total) < 1e5 else '3g'}}" for one in trial[name]] for name in trial
    }
    upright = any(len(label) > LABEL_LETTERS for some in labels.values() for label in some)
    for shift, (name, played) in zip((-0.2, 0.2), trial.items(), strict=True):
        totals = [episode.total for episode in played]
        bars = axes.bar(np.arange(len(totals)) + 1 + shift, totals, 0.4, color=POLICIES[name])
        axes.bar_label(bars, labels[name], fontsize=9, padding=1, rotation=90 * upright)
    axes.set_xticks(np.arange(len(trial["tuned"])) + 1)
    axes.margins(y=0.55 if upright else 0.12)
    tidy(axes, "return", "pair of episodes", "Return of each episode")


def _draw_episode(axes: Axes, policy: str, episode: Played, times: np.ndarray, values: np.ndarray) -> None:
    axes.plot(times, values, color=POLICIES[policy], linewidth=1.3, label=policy)
    if episode.terminated:
        axes.plot(times[-1:], values[-1:], "x", color=RED, label="take-over", zorder=3)
