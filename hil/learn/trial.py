"""Choosing between two policies on the robot."""

from dataclasses import dataclass, field

from hil.learn.evaluation import Progress
from hil.learn.running import TAKE_OVERS, Episode, followed_up, play
from hil.policy.policy import Policy
from hil.robot.causes import name_of
from hil.robot.env import RobotEnv
from sim.errors import RobotError
from sim.model.profile import RobotProfile
from sim.tasks.task import GOAL_RANGE_M, Reward

GOALS = (GOAL_RANGE_M, -GOAL_RANGE_M) * 2
EPISODE_S = 3.0
TRIAL_S = 2 * len(GOALS) * EPISODE_S
LASTED_SHARE = 0.9  # of the other's steps counts as lasting as long, since a take-over's exact moment is chance
_POLICYS_DOING = ("", "fall", *TAKE_OVERS)  # an episode with another cause says nothing about its policy


@dataclass
class Trial:
    original: list[Episode] = field(default_factory=list)
    tuned: list[Episode] = field(default_factory=list)
    cause: str = ""  # what ended it early

    @property
    def tuned_wins(self) -> bool:
        """By survival, then by return. A tie keeps the original."""
        steps = [sum(episode.steps for episode in episodes) for episodes in (self.tuned, self.original)]
        enough = LASTED_SHARE * max(steps)
        return _standing(self.tuned, steps[0] >= enough) > _standing(self.original, steps[1] >= enough)


def try_both(
    env: RobotEnv,
    original: Policy,
    original_robot: RobotProfile,
    tuned: Policy,
    reward: Reward | None,
    progress: Progress,
) -> Trial:
    """Each policy runs with its own profile and envelope, as it would if kept. The best profile known holds.

    A fault or a pick-up ends the trial, and the pairs of episodes that it has by then decide.
    """
    trial, best = Trial(), env.robot
    steps, start = round(EPISODE_S / best.dt), env.host_seconds

    def show() -> None:
        progress("Trial", (env.host_seconds - start) / TRIAL_S)

    def turn(policy: Policy, robot: RobotProfile, goal: float) -> Episode:
        env.configure(robot, hold_as=best)
        return followed_up(env, play(env, policy, reward, show, goal=goal, steps=steps, settle_s=3.0))

    try:
        for goal in GOALS:
            first = turn(original, original_robot, goal)
            if first.fault:
                raise RobotError(first.fault)
            second = turn(tuned, best, goal)
            if all(name_of(episode.cause) in _POLICYS_DOING for episode in (first, second)):
                trial.original.append(first)
                trial.tuned.append(second)
            if second.fault:
                raise RobotError(second.fault)
    except RobotError as error:
        trial.cause = str(error)
    progress("Trial", 1)
    return trial


def _standing(episodes: list[Episode], lasted: bool) -> tuple[bool, int, bool, float]:
    """A fall outweighs any take-overs. Among policies that both fail, the one that lasts longer has done better."""
    return (
        not any(episode.dropped for episode in episodes),
        sum(episode.survived for episode in episodes),
        lasted,
        sum(episode.total for episode in episodes),
    )
