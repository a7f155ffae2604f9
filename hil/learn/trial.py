"""Choosing between two policies on the robot."""

from dataclasses import dataclass, field

from hil.env import RobotEnv
from hil.learn.evaluation import Progress
from hil.learn.policy import Policy
from hil.learn.running import Episode, play
from sim.profile import Robot
from sim.task import GOAL_RANGE_M, Reward

GOALS = (GOAL_RANGE_M, -GOAL_RANGE_M) * 2
EPISODE_S = 3.0
TRIAL_S = 2 * len(GOALS) * EPISODE_S


@dataclass(frozen=True)
class Trial:
    original: list[Episode] = field(default_factory=list)
    tuned: list[Episode] = field(default_factory=list)

    @property
    def tuned_wins(self) -> bool:
        """By survival, then by return. A tie keeps the original."""
        return _standing(self.tuned) > _standing(self.original)


def try_both(
    env: RobotEnv,
    original: Policy,
    original_robot: Robot,
    tuned: Policy,
    reward: Reward | None,
    progress: Progress,
) -> Trial:
    """Each policy runs with its own profile and envelope, as it would if kept. The best profile known holds."""
    trial, best = Trial(), env.robot
    steps, start = round(EPISODE_S / best.dt), env.host_seconds
    for goal in GOALS:
        pair = []
        for policy, robot in ((original, original_robot), (tuned, best)):
            env.configure(robot, hold_as=best)
            show = lambda: progress("Trial", (env.host_seconds - start) / TRIAL_S)  # noqa: E731
            pair.append(play(env, policy, reward, show, goal=goal, steps=steps, settle_s=3.0))
        # An episode cut short by the link or a fault says nothing about its policy.
        if all(episode.terminated or not episode.cause for episode in pair):
            trial.original.append(pair[0])
            trial.tuned.append(pair[1])
    progress("Trial", 1)
    return trial


def _standing(episodes: list[Episode]) -> tuple[int, int, float]:
    """Among policies that both fail, the one that lasts longer has survived better."""
    survived = sum(not episode.terminated for episode in episodes)
    return survived, sum(episode.steps for episode in episodes), sum(episode.total for episode in episodes)
