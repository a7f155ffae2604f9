"""The simulation that goes with a profile."""

from sim.envs.batch import Backend, Batch, check_copies
from sim.envs.carts import Carts
from sim.envs.robots import Robots
from sim.model.profile import CartPole, Profile
from sim.model.randomise import Spread
from sim.tasks.task import Task


def simulate(profile: Profile, task: Task, copies: int, max_episode_steps: int, spread: Spread) -> Batch:
    task.check_fits(profile)
    check_copies(copies)
    backend: Backend = (
        Carts(profile, spread.cart_start) if isinstance(profile, CartPole) else Robots(profile, task, copies, spread)
    )
    return Batch(backend, profile, task, copies, max_episode_steps)
