"""Scoring a controller by the mock's true state, for the demo, tests and benchmarks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hil.learn.running import Episode, play
from hil.mock.device import Mock
from hil.robot.env import RobotEnv
from hil.robot.safety import pose_of
from sim.model.profile import RobotProfile
from sim.model.profile_file import ProfileLike
from sim.tasks import task


@dataclass(frozen=True)
class Verdict:
    mean_return: float
    take_overs: float  # the share of episodes that ended so
    falls: int


def true_episode(mock: Mock, env: RobotEnv, controller: task.Controller, **options: Any) -> Episode:
    """As `play`, but with the return of the true motion."""
    poses, goals = [], []

    def look() -> None:
        poses.append(mock.world.pose)
        goals.append(poses[-1][0] + env.goal - pose_of(env.link.telemetry)[0])

    episode = play(env, controller, None, look, **options)
    x, speed, tilt, tilt_rate = np.transpose(poses).copy()
    total = task.reward(x - goals[0], speed, tilt, tilt_rate).sum()
    return Episode(episode.number, float(total), episode.steps, episode.terminated, episode.cause)


def judge(
    truth: RobotProfile, controller: task.Controller, robot: ProfileLike, seed: int, episodes: int = 10
) -> Verdict:
    """On a fresh mock of `truth`, run with the profile `robot`, over evenly spread goals."""
    mock = Mock(truth, seed=seed)
    goals = (np.random.default_rng(seed).permutation(episodes) + 0.5) / episodes * 2 - 1
    with RobotEnv(mock.port(), robot, say=lambda _: None) as env:
        env.reset(seed=seed + 1)  # the same robot on another day
        played = [true_episode(mock, env, controller, goal=goal * task.GOAL_RANGE_M) for goal in goals]
    returns, take_overs = np.mean([(episode.total, episode.terminated) for episode in played], axis=0)
    return Verdict(float(returns), float(take_overs), mock.falls)
