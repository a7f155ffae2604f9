from argparse import Namespace

from hil.cli.commands.run import run_on_robot
from hil.cli.inputs import chosen_controller, scored_by
from hil.cli.terminal import Bars, Report
from hil.learn.evaluation import EPISODES, evaluate

EPISODES_ON_ROBOT = 5


def main(options: Namespace) -> Report:
    if options.port:
        return run_on_robot(options, episodes=options.episodes or EPISODES_ON_ROBOT)
    controller, profile, task = chosen_controller(options)
    score = evaluate(controller, profile, options.episodes or EPISODES, task=task, seed=options.seed, progress=Bars())
    text = (
        f"{len(score.returns):,} episodes of {task.name!r} on {profile.name!r} in simulation: "
        f"mean return {score.mean_return:.1f}, survival {score.survival:.1%}.{scored_by(task)}"
    )
    return Report({"task": task.name, "own_code_missing": task.lacks_code, **score.summary()}, text)
