"""Fine-tuning: record the robot, fit its profile, retrain in that simulation, and keep the better policy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hil.env import RobotEnv
from hil.learn.direct import learn_directly
from hil.learn.evaluation import Progress, no_progress
from hil.learn.excitation import excite
from hil.learn.identification import Fit, TooLittleData, identify
from hil.learn.policy import Policy
from hil.learn.running import mean_return
from hil.learn.training import train
from hil.learn.trial import TRIAL_S, try_both
from hil.recording import FITTED_FILE
from hil.recording.reader import Recording
from sim.errors import InputError, RobotError
from sim.files import StrPath
from sim.profile import Robot
from sim.profile_file import load_robot, save_profile
from sim.randomise import FITTED
from sim.task import Reward

SECONDS = 60.0
SECONDS_MIN, SECONDS_MAX = TRIAL_S + 12, 36_000.0
SPARE_S = 1.0  # for the ticks by which the device outlasts each episode
STAGES = (0.2, 0.5, 1.0)  # shares of the recording after which the profile is refitted and new gains are sent


@dataclass(frozen=True)
class Result:
    policy: Policy  # the better one
    folder: Path  # of the recording
    summary: dict[str, Any]


def check_settings(method: str, seconds: float, resuming: bool) -> None:
    if method not in ("model", "ppo") or (resuming and method == "ppo"):
        raise InputError("The method is 'model' or 'ppo', and only 'model' can resume from a recording.")
    if not SECONDS_MIN <= seconds <= SECONDS_MAX:
        raise InputError(
            f"Cannot fine-tune in {seconds:g} s, of which the trial takes {TRIAL_S:g}. "
            f"Allow {SECONDS_MIN:g} to {SECONDS_MAX:g}."
        )


def finetune(
    policy: Policy,
    env: RobotEnv,
    *,
    method: Literal["model", "ppo"] = "model",
    seconds: float = SECONDS,
    seed: int = 0,
    reward: Reward | None = None,
    resume: Sequence[Recording | StrPath] = (),
    progress: Progress = no_progress,
) -> Result:
    """Spend at most `seconds` under host control, the trial included. `env` is left set up for the result."""
    check_settings(method, seconds, bool(resume))
    earlier = [Recording.load(recording) for recording in resume]
    own, begun_s, falls = env.own_robot, env.host_seconds, env.falls
    start = load_robot(policy.profile_for(own))
    recorder = env.recorder or env.record("runs")
    env.configure(start)
    learning_s, details = seconds - TRIAL_S - SPARE_S, {}

    if method == "ppo":
        tuned = Policy(learn_directly(policy, env, learning_s, reward, seed, progress).layers, start, own)
    else:
        fit = _record_and_fit(env, own, earlier, learning_s, np.random.default_rng(seed), progress)
        save_profile(fit.robot, recorder.folder / FITTED_FILE, fit.note())
        details = {"fit": fit.summary()}
        retrained = train(fit.robot, start=policy, seed=seed, reward=reward, spread=FITTED, progress=progress)
        tuned = Policy(retrained.layers, fit.robot, own)

    trial = try_both(env, policy, start, tuned, reward, progress)
    if not trial.tuned_wins:
        env.configure(start)
    summary = {
        "method": method,
        "robot_seconds": round(env.host_seconds - begun_s, 2),
        "falls": env.falls - falls,
        "return_before": mean_return(trial.original),
        "return_after": mean_return(trial.tuned if trial.tuned_wins else trial.original),
        "return_tuned": mean_return(trial.tuned),
        "kept": "tuned" if trial.tuned_wins else "original",
        "trial": asdict(trial),
        **details,
    }
    recorder.note({"finetune": summary})
    return Result(tuned if trial.tuned_wins else policy, recorder.folder, summary)


def _record_and_fit(
    env: RobotEnv,
    own: Robot,
    earlier: list[Recording],
    seconds: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    assert env.recorder
    fit, begun_s = None, env.host_seconds - sum(recording.host_seconds for recording in earlier)

    def show(stage: str, _: float) -> None:
        progress(stage, min((env.host_seconds - begun_s) / seconds, 1))

    if earlier:
        with suppress(TooLittleData):
            env.configure((fit := identify(earlier, own)).robot)
    for share in STAGES:
        if (remaining := begun_s + share * seconds - env.host_seconds) > 1:
            excite(env, remaining, rng, show)
            env.recorder.flush()
            with suppress(TooLittleData):
                env.configure((fit := identify([*earlier, env.recorder.folder], own)).robot)
    progress("Recording", 1)
    if fit is None:
        raise RobotError(
            "Hold took over too often for a fit. Run `hil doctor` and `hil calibrate`, and check the profile."
        )
    return fit
