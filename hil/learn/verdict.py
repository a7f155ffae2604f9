"""Whether a policy balances well enough to be called trained, or to be left alone on the board."""

from hil.learn.evaluation import Episodes, evaluate
from hil.policy.policy import Policy
from sim.model.boards import BUDGETS
from sim.model.profile import RobotProfile
from sim.model.profile_file import ProfileLike
from sim.model.randomise import FITTED, Spread

SURVIVAL_MIN = 0.8  # a working policy still loses a few episodes, on the most extreme of the robots drawn


def simulated(policy: Policy, current: ProfileLike, seed: int = 0, on_board: bool = False) -> Episodes:
    """On robots drawn about the profile that it would run with, which vary less once that is fitted."""
    profile = policy.profile_for(current)
    if on_board and isinstance(profile, RobotProfile):
        profile = profile.changed({"link.delay_ms": BUDGETS[profile.board].delay_ms})
    return evaluate(policy, profile, seed=seed, spread=FITTED if policy.fitted_from else Spread())


def shortcoming(score: Episodes) -> str:
    """Empty if the policy balances."""
    if score.survival >= SURVIVAL_MIN:
        return ""
    return (
        f"The policy does not balance: it lasts {score.survival:.0%} of its episodes in simulation, "
        f"and {SURVIVAL_MIN:.0%} are needed."
    )
