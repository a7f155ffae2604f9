"""Many copies of a simulation stepped at once. Environments are thin adapters over these."""

from sim.batch.base import Batch
from sim.batch.carts import Carts
from sim.batch.robots import Robots
from sim.profile import CartPole, Profile
from sim.randomise import Spread

__all__ = ["Batch", "Carts", "Robots", "make_batch"]


def make_batch(profile: Profile, copies: int, max_episode_steps: int, spread: Spread) -> Batch:
    if isinstance(profile, CartPole):
        return Carts(profile, copies, max_episode_steps, spread.cart_start)
    return Robots(profile, copies, max_episode_steps, spread)
