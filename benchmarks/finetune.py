"""Fine-tuning on 20 worn robots, judged by fresh episodes on the mock's true state. Argument: a robot."""

import time

import numpy as np

import hil
import sim
from benchmarks import FRESH, row
from hil.learn import finetune, train
from hil.mock.judge import judge
from hil.mock.mismatch import worn
from sim.randomise import FITTED
from tests.helpers import connect

EPISODES = 20
DIRECT_ROBOTS = 3


def tune(policy, truth, robot, seed, **settings):
    """The result, the seconds in all as a real robot would need them, and the true falls."""
    mock, begun = hil.Mock(truth, seed=seed), time.perf_counter()
    with connect(mock, robot) as env:
        result = finetune(policy, env, seed=seed, **settings)
    return result, mock.time + time.perf_counter() - begun, mock.falls


def main(name="reference"):
    robot, original = sim.load_profile(name), train(name, seed=FRESH)
    verdicts, runs, errors, direct = [], [], [], []
    row("Seed", "Original", "Balance point and dead band", "Fine-tuned", "Trained on the truth", "Host s", "All s")
    for seed in range(FRESH, FRESH + 20):
        truth = worn(robot, seed)
        result, seconds, falls = tune(original, truth, robot, seed)
        two = {key: truth.values()[key] for key in ("calibration.dead_band", "calibration.balance_point_deg")}
        known = truth.changed({"limits.envelope_share": result.policy.robot.limits.envelope_share})
        contenders = (
            (original, robot),
            (original, robot.changed(two)),
            (result.policy, result.policy.profile_for(robot)),
            (train(known, seed=seed, spread=FITTED), known),
        )
        verdicts.append([list(vars(judge(truth, *pair, seed, EPISODES)).values()) for pair in contenders])
        runs.append((result.summary["robot_seconds"], seconds, falls))
        errors.append([list(models.values()) for models in result.summary["fit"]["errors"].values()])
        row(seed, *(f"{mean:.1f} ({rate:.0%})" for mean, rate, _ in verdicts[-1]), runs[-1][0], f"{seconds:.0f}")
        if len(direct) < DIRECT_ROBOTS:
            ppo = tune(original, truth, robot, seed, method="ppo", seconds=1800)[0].policy
            direct.append((verdicts[-1][2][0], judge(truth, ppo, robot, seed, EPISODES).mean_return))

    returns, take_overs, falls = np.array(verdicts).transpose(2, 1, 0)
    means = returns.mean(1)
    row("mean", *(f"{mean:.1f} ({rate:.1%})" for mean, rate in zip(means, take_overs.mean(1), strict=True)))
    row("gap closed", *(f"{(mean - means[0]) / (means[3] - means[0]):.1%}" for mean in means))
    row("falls when judged", *falls.sum(1))
    print(f"Smallest gain over the original: {(returns[2] - returns[0]).min():.1f}")
    print("Most host seconds {:.1f}, most seconds in all {:.0f}, most falls {:.0f}".format(*np.max(runs, axis=0)))
    for quantity, (profile, fitted, no_change) in zip(
        ("Position", "Tilt"), np.transpose(errors, (1, 2, 0)), strict=True
    ):
        for name, ratios in (("the profile's", fitted / profile), ("no change's", fitted / no_change)):
            print(f"{quantity} error after 0.2 s: {np.median(ratios):.2f} of {name}, {ratios.max():.2f} at worst")
    print("Ours against direct PPO with 1,800 s:", ", ".join(f"{ours:.1f} to {ppo:.1f}" for ours, ppo in direct))
