"""Running a controller on the robot for a while."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hil.causes import describe, name_of
from hil.env import RobotEnv
from hil.learn.evaluation import Progress, no_progress
from hil.link.messages import Mode
from hil.stand import Say
from sim.task import Controller, Reward

CUT_OFF_S = 1.0
_GO_ON_AFTER = ("", "tilt", "speed", "travel", "envelope", "late")


@dataclass(frozen=True)
class Episode:
    number: int  # as in the recording
    total: float  # the return
    steps: int
    terminated: bool
    cause: str


def play(
    env: RobotEnv,
    controller: Controller,
    reward: Reward | None = None,
    each_step: Callable[[], object] = lambda: None,
    **options: Any,
) -> Episode:
    """One episode, with `options` for `reset`."""
    observation, info = env.reset(options=options)
    total, terminated = 0.0, False
    while env.running:
        observation, standard, terminated, _, info = env.step(controller(observation))
        total += float(reward(observation, np.asarray(info["force_applied"], np.float32))) if reward else standard
        each_step()
    return Episode(env.link.state.episode, total, env.steps, terminated, info["cause"])


def run(
    env: RobotEnv,
    controller: Controller,
    say: Say,
    *,
    seconds: float = np.inf,
    episodes: float = np.inf,
    reward: Reward | None = None,
    progress: Progress = no_progress,
) -> list[Episode]:
    """Episodes until either count is reached. A take-over costs one episode; a fault ends the run."""
    played: list[Episode] = []
    end = env.host_seconds + seconds

    def show() -> None:
        by_time = 1 - (end - env.host_seconds) / seconds if seconds < np.inf else 0
        progress("Run", max(by_time, len(played) / episodes))

    while len(played) < episodes and (left := (end - env.host_seconds) / env.robot.dt) > 0.5:
        episode = play(env, controller, reward, show, steps=round(min(left, env.max_episode_steps)))
        if episode.cause and name_of(episode.cause) in _GO_ON_AFTER:
            episode = replace(episode, cause=_cut_off_soon_after(env) or episode.cause)
        played.append(episode)
        if name_of(episode.cause) not in _GO_ON_AFTER:
            break
        say(f"Episode {len(played)}: return {episode.total:.1f} in {episode.steps} steps. {episode.cause}".strip())
    return played


def _cut_off_soon_after(env: RobotEnv) -> str:
    """A lift or a stall often shows first as a take-over, and the cut-off that follows is the real cause."""
    for _ in range(round(CUT_OFF_S / env.robot.dt)):
        if (state := env.link.next_state()).mode == Mode.FAULT:
            return describe(state.cause)
    return ""


def fault_of(episodes: list[Episode]) -> str:
    """What ended a run early, if anything did."""
    return "" if name_of(episodes[-1].cause) in _GO_ON_AFTER else episodes[-1].cause


def mean_return(episodes: list[Episode]) -> float | None:
    return float(np.mean([episode.total for episode in episodes])) if episodes else None


def summary(env: RobotEnv, episodes: list[Episode]) -> dict[str, Any]:
    link = env.link
    return {
        "episodes": len(episodes),
        "mean_return": mean_return(episodes),
        "survival": float(np.mean([not episode.terminated for episode in episodes])),
        "robot_seconds": round(env.host_seconds, 2),
        "falls": env.falls,
        "cause": fault_of(episodes),
        "link": {
            "damaged_to_host": link.bad_frames,
            "damaged_to_device": link.device_bad_frames,
            "states_lost": link.lost_states,
            "commands_late": link.late_commands,
        },
    }
