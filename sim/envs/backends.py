"""Many copies of a simulation stepped at once. Environments are thin adapters over these."""

from sim.envs.batch import Batch
from sim.envs.carts import Carts
from sim.envs.robots import Robots
from sim.model.profile import CartPole, Profile
from sim.model.randomise import Spread

__all__ = ["Batch", "Carts", "Robots", "make_batch"]


def make_batch(profile: Profile, copies: int, max_episode_steps: int, spread: Spread) -> Batch:
    if isinstance(profile, CartPole):
        return Carts(profile, copies, max_episode_steps, spread.cart_start)
    return Robots(profile, copies, max_episode_steps, spread)
