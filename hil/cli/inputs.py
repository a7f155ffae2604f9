"""From options to the profile, policy and port that they mean."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from sim.errors import InputError
from sim.model.profile import Profile
from sim.model.profile_file import load_profile

if TYPE_CHECKING:
    from hil.policy.policy import Policy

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
    """None stands for the profile's LQR."""
    from hil.policy.policy import Policy

    return None if options.policy in (None, "lqr") else Policy.load(options.policy)
