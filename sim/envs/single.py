"""The simulations as Gymnasium environments."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from sim.envs.backends import simulate
from sim.envs.base import PendulumEnv
from sim.envs.options import ResetOptions
from sim.envs.table import ROW
from sim.model.limits import BREACH_CAUSES
from sim.model.profile import CartPole
from sim.model.profile_file import ProfileLike, load_profile, parse_profile
from sim.model.randomise import Spread
from sim.tasks.loading import TaskLike, load_task
from sim.tasks.task import EPISODE_STEPS, Array, Info

_CLASSIC = cast(CartPole, load_profile("cartpole")).cart


class _SimulatedEnv(PendulumEnv):
    def __init__(
        self, robot: ProfileLike, max_episode_steps: int, spread: Spread, render_mode: str | None, task: TaskLike
    ) -> None:
        super().__init__(load_profile(robot), max_episode_steps, render_mode)
        self._use(simulate(self.robot, load_task(task), 1, self.max_episode_steps, spread))
        self._drawn_from: np.random.Generator | None = None  # a new generator means new robots

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        self.batch.options = ResetOptions.of(options, self.robot, self.task)
        self.batch.max_episode_steps = self.max_episode_steps
        super().reset(seed=seed)
        if self._drawn_from is not self.np_random:
            self._drawn_from = self.np_random
            self.batch.backend.seed(self.np_random)
        return self._begin()


class TwoWheeledInvertedPendulumEnv(_SimulatedEnv):
    """The classic cart-pole task with a continuous force.

    Action: `[F]`, clipped to +-10 N.
    Observation: `[x, x_dot, theta, theta_dot]`; theta = 0 is upright.
    Reward: -(0.1 x^2 + 0.1 x_dot^2 + theta^2 + 0.1 theta_dot^2), plus 0.5 while |theta| < 0.05 and |x| < 0.1.
    Start: at rest, x uniform in +-1 and theta in +-0.1. The options of `reset` are `steps` and `start`.
    End: terminated at |x| > 5 or |theta| > pi/2; truncated after `max_episode_steps`.
    """

    def __init__(
        self,
        max_episode_steps: int = EPISODE_STEPS,
        dt: float = _CLASSIC.step_s,
        g: float = _CLASSIC.gravity,
        M: float = _CLASSIC.cart_mass_kg,
        m: float = _CLASSIC.pole_mass_kg,
        l: float = _CLASSIC.half_length_m,
        render_mode: str | None = None,
    ) -> None:
        cart = {"step_s": dt, "gravity": g, "cart_mass_kg": M, "pole_mass_kg": m, "half_length_m": l}
        profile = parse_profile({"name": "cartpole", "cart": cart}, "The cart-pole's arguments")
        super().__init__(profile, max_episode_steps, Spread(), render_mode, "balance")


class BalanceEnv(_SimulatedEnv):
    """A real robot in simulation: motors, sensors and delay, randomised about its profile.

    Action, observation and reward: the task's. Those of `balance` are as in TwoWheeledInvertedPendulumEnv,
    with x measured from the goal.
    Start: a settled hold. `reset` takes the options of `hil.RobotEnv`, and `start`.
    End: terminated where the device would take over or the task ends, with the reason in `info["cause"]`;
    truncated after `max_episode_steps`.
    """

    def __init__(
        self,
        robot: ProfileLike = "reference",
        max_episode_steps: int = EPISODE_STEPS,
        spread: Spread = Spread(),
        render_mode: str | None = None,
        *,
        task: TaskLike = "balance",
    ) -> None:
        super().__init__(robot, max_episode_steps, spread, render_mode, task)

    def _info(self, values: Sequence[float]) -> Info:
        info, begun = super()._info(values), values[ROW.step] > 0
        if not isinstance(self.robot, CartPole):
            info["duty"], info["cause"] = int(values[ROW.duty]), BREACH_CAUSES[int(values[ROW.cause])]
            info["ticks"], info["driver"] = int(begun), "host" if begun else "hold"
        return info
