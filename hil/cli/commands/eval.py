from argparse import Namespace

from hil.cli.commands.run import run_on_robot
from hil.cli.inputs import chosen_policy, chosen_profile
from hil.cli.terminal import Bars, Report
from hil.learn.evaluation import EPISODES, evaluate
from sim.model.regulator import lqr

EPISODES_ON_ROBOT = 5


def main(options: Namespace) -> Report:
    if options.port:
        return run_on_robot(options, episodes=options.episodes or EPISODES_ON_ROBOT)
    policy = chosen_policy(options)
    profile = chosen_profile(options, policy)
    profile = policy.profile_for(profile) if policy else profile
    score = evaluate(policy or lqr(profile), profile, options.episodes or EPISODES, seed=options.seed, progress=Bars())
    text = (
        f"{len(score.returns):,} episodes of {profile.name!r} in simulation: mean return {score.mean_return:.1f}, "
        f"survival {score.survival:.1%}."
    )
    return Report(score.summary(), text)
