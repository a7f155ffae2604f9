"""From options to the profile, task and controller that they mean."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError
from sim.files import defined_in, explain
from sim.model.profile import Profile
from sim.model.profile_file import load_profile, load_robot

if TYPE_CHECKING:
    from hil.policy.policy import Policy
    from sim.tasks.task import Task

LOCAL_PROFILE = "robot.toml"


def profile_source(options: Namespace) -> str | None:
    return str(options.robot) if options.robot else LOCAL_PROFILE if Path(LOCAL_PROFILE).exists() else None


def chosen_profile(options: Namespace, policy: "Policy | None" = None, *, hardware: bool = False) -> Profile:
    """--robot, else ./robot.toml, else the policy's own. Only simulation and mock fall back on `reference`."""
    if source := profile_source(options):
        return load_profile(source)
    if policy:
        return policy.fitted_from or policy.robot
    if hardware and not str(options.port).lower().startswith("mock://"):
        raise InputError(
            "Say which robot this is, since another's pins can run a motor flat out: "
            "write a robot.toml with `hil init`, or give --robot."
        )
    return load_profile("reference")


def chosen_policy(options: Namespace) -> "Policy | None":
    """None for the profile's LQR, and where none is named."""
    from hil.policy.policy import Policy

    if _is_python(options.policy):
        raise InputError("The board or an exported file cannot run Python. Give a policy file, or lqr.")
    return None if str(options.policy or "lqr").lower() == "lqr" else Policy.load(options.policy)


def chosen_controller(options: Namespace, *, hardware: bool = False) -> tuple[Any, Profile, "Task"]:
    """With the profile to run it with, and its task."""
    from sim.tasks.loading import load_task
    from sim.tasks.lqr import lqr

    policy = None if _is_python(options.policy) else chosen_policy(options)
    profile = chosen_profile(options, policy, hardware=hardware)
    profile = load_robot(profile) if hardware else profile
    task = load_task(options.task or (policy.task if policy else "balance"))
    if policy:
        task.check_same_spaces(policy.task)
        return policy, policy.profile_for(profile), task
    if _is_python(options.policy):
        return _from_file(Path(options.policy)), profile, task
    return lqr(profile, task=task), profile, task


def scored_by(task: "Task") -> str:
    """A sentence for a report whose returns are not those of the policy's own reward. Otherwise empty."""
    return ("reward" in task.missing) * (
        f"\nThe task {task.name!r} has a reward of your own, which a policy file does not hold, so this is the "
        "built-in reward. Add --task FILE.py to use yours."
    )


def _is_python(name: str | None) -> bool:
    return str(name).lower().endswith(".py")


def _from_file(path: Path) -> Any:
    """An error in the user's function names its line, with no traceback."""
    controller: Any = defined_in(path, "controller")
    if not callable(controller) or hasattr(controller, "predict") or hasattr(controller, "task"):
        return controller

    def guarded(observation: Any) -> Any:
        try:
            return controller(observation)
        except Exception as error:
            raise InputError(explain(error, str(path))) from None

    vars(guarded)["reset"] = getattr(controller, "reset", None)
    return guarded
