from argparse import Namespace
from typing import Any

from hil.cli.inputs import chosen_policy, chosen_profile
from hil.cli.session import recorded_env
from hil.cli.terminal import Report, say
from hil.learn import running
from hil.robot.causes import name_of
from sim.errors import InputError, RobotError
from sim.model.profile_file import load_robot
from sim.model.regulator import lqr


def main(options: Namespace) -> Report:
    if bool(options.policy) == options.on_board:
        raise InputError("Give either a policy, as in `hil run policy.npz`, or --on-board for the stored one.")
    settings = {"on_board": options.on_board, "render_mode": "human" if options.window else None}
    return run_on_robot(options, settings, seconds=options.seconds)


def run_on_robot(options: Namespace, settings: dict[str, Any] | None = None, **limit: Any) -> Report:
    policy = chosen_policy(options)
    robot = load_robot(chosen_profile(options, policy, hardware=True))
    robot = load_robot(policy.profile_for(robot)) if policy else robot
    controller = policy or lqr(robot)
    with recorded_env(options, robot, **(settings or {})) as (env, view):
        try:
            episodes = running.run(env, controller, say, progress=view, **limit)
        except RobotError as error:
            raise RobotError(f"{running.falls_in_words(env)}\n{error}".strip()) from None
        assert env.recorder
        data: dict[str, Any] = running.summary(env, episodes) | {"recording": str(env.recorder.folder)}
    text = (
        f"Ran for {data['robot_seconds']:.0f} s: mean return {data['mean_return']:.1f}, "
        f"survival {data['survival']:.0%}, {data['falls']} falls, {sum(data['link'].values())} link errors."
    )
    if name_of(cause := data["cause"]) == "lift":  # the natural way to end a run early
        text, cause = f"{text}\n{cause}", ""
    return Report(data, text, f"{running.falls_in_words(env)}\n{cause}".strip())
