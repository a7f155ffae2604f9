"""A fine-tuning run on one sheet: the model before and after, what changed, and the trial."""

from typing import Any

from matplotlib.figure import Figure

from hil.plot.fit import QUANTITIES, draw_changes, draw_predictions
from hil.plot.style import entitle
from hil.plot.trial import draw_approach, draw_following, draw_returns, followed, trial_of
from hil.recording.reader import Recording


def sheet(recording: Recording) -> Figure:
    result, trial = recording.settings["finetune"], trial_of(recording)
    task, signals = result.get("task", "balance"), followed(trial)  # format 1 knew no other task
    predicted = [key for key in QUANTITIES if "fit" in result and key in result["fit"]["errors"]]
    layout: Any = [[key, "changes"] for key in predicted] + [[name, "returns"] for name in signals or ["approach"]]
    figure = Figure((12, 2.1 + 2.1 * len(layout)), layout="constrained")
    axes = figure.subplot_mosaic(layout, width_ratios=[3, 2])
    title = (
        f"Fine-tuning {recording.robot.name} for {task}: {result['robot_seconds']:.0f} s under host control, "
        f"{result['falls']} {'fall' if result['falls'] == 1 else 'falls'}, kept the {result['kept']} policy"
    )
    entitle(figure, title)
    if predicted:
        draw_predictions({key: axes[key] for key in predicted}, recording, result["fit"])
        draw_changes(axes["changes"], result["fit"])
    if not trial["tuned"]:
        axes["approach"].text(0, 0.5, "The trial ended before a pair of episodes was complete.")
        for name in ("approach", "returns"):
            axes[name].axis("off")
        return figure
    if signals:
        draw_following([axes[name] for name in signals], signals, trial)
    else:
        draw_approach(axes["approach"], trial, bonus=task == "balance")
    draw_returns(axes["returns"], trial)
    return figure
