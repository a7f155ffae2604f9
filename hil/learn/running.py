"""Running a controller on the robot for a while."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hil.learn.evaluation import Progress, no_progress
from hil.robot.causes import name_of
from hil.robot.env import RobotEnv
from hil.robot.stand import Say
from sim.errors import LinkError, RobotError
from sim.tasks.task import Controller, Reward

CUT_OFF_S = 1.0  # a lift or a stall often shows first as a take-over, and its cut-off follows within this
TAKE_OVERS = ("tilt", "speed", "travel", "envelope")


@dataclass(frozen=True)
class Episode:
    number: int  # as in the recording
    total: float  # the return
    steps: int
    terminated: bool
    cause: str
    dropped: bool = False  # in it, or before the next could begin

    @property
    def survived(self) -> bool:
        return not (self.terminated or self.dropped)

    @property
    def fault(self) -> str:
        """The cause, if it is one that ends a run."""
        return self.cause if ends_a_run(self.cause) else ""


def ends_a_run(cause: str) -> bool:
    return name_of(cause) not in ("", "late", *TAKE_OVERS)


def play(
    env: RobotEnv,
    controller: Controller,
    reward: Reward | None = None,
    each_step: Callable[[], object] = lambda: None,
    **options: Any,
) -> Episode:
    """One episode, with `options` for `reset`."""
    observation, info = env.reset(options=options)
    total, terminated, falls = 0.0, False, env.falls
    while env.running:
        observation, standard, terminated, _, info = env.step(controller(observation))
        total += float(reward(observation, np.asarray(info["force_applied"], np.float32))) if reward else standard
        each_step()
    return Episode(env.link.telemetry.episode, total, env.steps, terminated, info["cause"], env.falls > falls)


def followed_up(env: RobotEnv, episode: Episode) -> Episode:
    """After a take-over, the episode with the cut-off that soon follows as its cause, if one does."""
    if episode.fault or not episode.cause:
        return episode
    falls = env.falls
    try:
        cause = env.watch(CUT_OFF_S) or episode.cause
    except LinkError as error:
        cause = str(error)
    return replace(episode, cause=cause, dropped=env.falls > falls)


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
    """Episodes until either count is reached. A take-over costs one episode; a fault ends the run.

    A fault between two episodes becomes the cause of the earlier.
    """
    played: list[Episode] = []
    end = env.host_seconds + seconds

    def show() -> None:
        by_time = 1 - (end - env.host_seconds) / seconds if seconds < np.inf else 0
        progress("Run", max(by_time, len(played) / episodes))

    with env.job():
        while len(played) < episodes and (left := (end - env.host_seconds) / env.robot.dt) > 0.5:
            falls, steps = env.falls, round(min(left, env.max_episode_steps))
            try:
                played.append(followed_up(env, play(env, controller, reward, show, steps=steps)))
            except RobotError as error:
                if not played:
                    raise
                played[-1] = replace(played[-1], cause=str(error), dropped=env.falls > falls)
            if (last := played[-1]).fault:
                break
            say(f"Episode {len(played)}: return {last.total:.1f} in {last.steps} steps. {last.cause}".strip())
    return played


def mean_return(episodes: list[Episode]) -> float | None:
    return float(np.mean([episode.total for episode in episodes])) if episodes else None


def falls_in_words(env: RobotEnv) -> str:
    """Empty if there were none."""
    names = ", ".join(map(name_of, env.drops.causes))
    return names and f"The robot fell {'once' if env.falls == 1 else f'{env.falls} times'} ({names})."


def summary(env: RobotEnv, episodes: list[Episode]) -> dict[str, Any]:
    link = env.link
    return {
        "episodes": len(episodes),
        "mean_return": mean_return(episodes),
        "survival": float(np.mean([episode.survived for episode in episodes])),
        "robot_seconds": round(env.host_seconds, 2),
        "falls": env.falls,
        "fall_causes": [name_of(cause) for cause in env.drops.causes],
        "cause": episodes[-1].fault,
        "link": {
            "damaged_to_host": link.bad_frames,
            "damaged_to_device": link.device_bad_frames,
            "states_lost": link.lost_states,
            "commands_late": link.late_commands,
        },
    }
