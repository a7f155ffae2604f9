"""Fine-tuning on worn robots beside its controls, judged by fresh episodes on the mock's true state.

Arguments: a task, how many robots (20), and how many of them also get 1,800 s of direct PPO, which is slow (0).
"""

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context

import numpy as np

import hil
import sim
from benchmarks import FRESH, row
from hil.learn import finetune, train
from hil.link.connection import Connection
from hil.mock.judge import judge
from hil.mock.mismatch import worn
from hil.setup.bench import Bench
from hil.setup.calibration import calibrate
from sim.model.randomise import FITTED
from tests.helpers import connect, quiet

SEEDS = range(FRESH, FRESH + 20)
EPISODES = 10
DIRECT_S = 1800


def tune(policy, truth, robot, seed, **settings):
    """The result, the seconds in all as a real robot would need them, and the true falls."""
    mock, begun = hil.Mock(truth, seed=seed), time.perf_counter()
    with connect(mock, robot) as env:
        result = finetune(policy, env, seed=seed, **settings)
    return result, mock.time + time.perf_counter() - begun, mock.falls


def calibrated(truth, robot, seed):
    """The profile as `hil calibrate` leaves it: with the stages that it finished, if one fails."""
    with closing(Connection(hil.Mock(truth, seed=seed).port(), robot)) as link:
        link.start()
        try:
            for values in calibrate(Bench(link, quiet)):
                robot = robot.changed(values)
        except hil.RobotError as error:
            print(f"Calibrating robot {seed} stopped early: {error}")
    return robot


def contenders(original, tuned, truth, robot, seed):
    """Each controller, with the profile that it runs with."""
    fitted, measured = tuned.robot, calibrated(truth, robot, seed)
    lqr = partial(sim.lqr, task=original.task)
    known = truth.changed({"limits.envelope_share": fitted.limits.envelope_share})
    return {
        "Original": (original, robot),
        "LQR": (lqr(robot), robot),
        "Original, calibrated": (original, original.profile_for(measured)),
        "LQR, calibrated": (lqr(measured), measured),
        "LQR, fitted": (lqr(fitted), fitted),
        "LQR, true profile": (lqr(known), known),
        "Trained on the truth": (train(known, task=original.task, seed=seed, spread=FITTED), known),
    }


def direct_return(policy_file, robot, seconds, seed):
    truth = worn(robot, seed)
    policy = tune(hil.Policy.load(policy_file), truth, robot, seed, method="ppo", seconds=seconds)[0].policy
    return judge(truth, policy, robot, seed, EPISODES).mean_return


def main(task="balance", robots=20, direct_robots=0):
    robot, original = sim.load_profile("reference"), train("reference", task=task, seed=FRESH)
    verdicts, runs, errors = [], [], []
    for seed in SEEDS[: int(robots)]:
        truth = worn(robot, seed)
        result, seconds, falls = tune(original, truth, robot, seed)
        pairs = contenders(original, hil.Policy.load(result.summary["retrained"]), truth, robot, seed)
        pairs["Fine-tuned"] = result.policy, result.policy.profile_for(robot)
        if not verdicts:
            row("Seed", *pairs, "Host s", "All s")
        verdicts.append([list(vars(judge(truth, *pair, seed, EPISODES)).values()) for pair in pairs.values()])
        runs.append((result.summary["robot_seconds"], seconds, falls))
        quantities = result.summary["fit"]["errors"]
        errors.append([list(models.values()) for models in quantities.values()])
        row(seed, *(f"{mean:.1f} ({rate:.0%})" for mean, rate, _ in verdicts[-1]), runs[-1][0], f"{seconds:.0f}")

    returns, take_overs, falls = np.array(verdicts).transpose(2, 1, 0)
    returns_of = dict(zip(pairs, returns, strict=True))
    means, worst, best = returns.mean(1), returns_of["Original"].mean(), returns_of["Trained on the truth"].mean()
    row("mean", *(f"{mean:.1f} ({rate:.1%})" for mean, rate in zip(means, take_overs.mean(1), strict=True)))
    row("gap closed", *(f"{(mean - worst) / (best - worst):.1%}" for mean in means))
    row("fine-tuning's smallest gain", *(f"{(returns_of['Fine-tuned'] - theirs).min():.1f}" for theirs in returns))
    row("falls when judged", *falls.sum(1))
    print("Most host seconds {:.1f}, most seconds in all {:.0f}, most falls {:.0f}".format(*np.max(runs, axis=0)))
    for quantity, (profile, fitted, no_change) in zip(quantities, np.transpose(errors, (1, 2, 0)), strict=True):
        for name, ratios in (("the profile's", fitted / profile), ("no change's", fitted / no_change)):
            print(f"{quantity} error after 0.2 s: {np.median(ratios):.2f} of {name}, {ratios.max():.2f} at worst")

    if seeds := SEEDS[: int(direct_robots)]:
        original.save("original.npz")
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:  # torch does not survive a fork
            direct = pool.map(partial(direct_return, "original.npz", robot, DIRECT_S), seeds)
            both = [f"{ours:.1f} to {ppo:.1f}" for ours, ppo in zip(returns_of["Fine-tuned"], direct, strict=False)]
        print(f"Ours against direct PPO with {DIRECT_S:,} s:", ", ".join(both))
