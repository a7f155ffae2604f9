"""The simulations as Gymnasium environments."""

from typing import Any

import numpy as np

from sim.envs import carts
from sim.envs.backends import make_batch
from sim.envs.base import PendulumEnv
from sim.envs.options import ResetOptions
from sim.model.profile import CartPole
from sim.model.profile_file import ProfileLike, load_profile, parse_profile
from sim.model.randomise import Spread
from sim.tasks import task
from sim.tasks.task import Array, Info, Step


def cart_pole(dt: float, g: float, M: float, m: float, l: float) -> CartPole:
    cart = {"step_s": dt, "gravity": g, "cart_mass_kg": M, "pole_mass_kg": m, "half_length_m": l}
    profile = parse_profile({"name": "cartpole", "cart": cart}, "The cart-pole's arguments")
    assert isinstance(profile, CartPole)
    return profile


class TwoWheeledInvertedPendulumEnv(PendulumEnv):
    """The classic cart-pole task with a continuous force.

    Action: `[F]`, clipped to +-10 N.
    Observation: `[x, x_dot, theta, theta_dot]`; theta = 0 is upright.
    Reward: -(0.1 x^2 + 0.1 x_dot^2 + theta^2 + 0.1 theta_dot^2), plus 0.5 while |theta| < 0.05 and |x| < 0.1.
    Start: at rest, x uniform in +-1 and theta in +-0.1. The one option of `reset` is `steps`.
    End: terminated at |x| > 5 or |theta| > pi/2; truncated after `max_episode_steps`.
    """

    def __init__(
        self,
        max_episode_steps: int = task.EPISODE_STEPS,
        dt: float = 0.02,
        g: float = 9.81,
        M: float = 1.0,
        m: float = 0.1,
        l: float = 0.5,
        render_mode: str | None = None,
    ) -> None:
        profile = cart_pole(dt, g, M, m, l)
        super().__init__(profile, max_episode_steps, render_mode)
        self._constants = carts.constants_of(profile)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        self._last_step = ResetOptions.of(options, self.robot).steps or self.max_episode_steps
        super().reset(seed=seed)
        x = self.np_random.uniform(-carts.X_START, carts.X_START)
        tilt = self.np_random.uniform(-carts.TILT_START, carts.TILT_START)
        self.state, self.force, self.steps, self.running = (x, 0.0, tilt, 0.0), 0.0, 0, True
        self._show()
        return np.array(self.state, np.float32), task.step_info(self.state, 0.0, 0)

    def step(self, action: Array) -> Step:
        if not self.running:
            raise task.no_episode()
        observation = np.empty(4, np.float32)
        x, speed, tilt, tilt_rate = self.state
        self.state, reward, terminated, self.force = carts.step_one(
            self._constants, x, speed, tilt, tilt_rate, task.force_of(action), observation
        )
        self.steps += 1
        truncated = self.steps >= self._last_step
        self.running = not (terminated or truncated)
        self._show()
        return observation, reward, terminated, truncated, task.step_info(self.state, self.force, self.steps)


class BalanceEnv(PendulumEnv):
    """A real robot in simulation: motors, sensors and delay, randomised about its profile.

    Action, observation and reward: as in TwoWheeledInvertedPendulumEnv, with x measured from the goal.
    Start: a settled hold, with the goal up to 0.3 m away. `reset` takes the options of `hil.RobotEnv`.
    End: terminated where the device would take over, with the reason in `info["cause"]`;
    truncated after `max_episode_steps`.
    """

    def __init__(
        self,
        robot: ProfileLike = "reference",
        max_episode_steps: int = task.EPISODE_STEPS,
        spread: Spread = Spread(),
        render_mode: str | None = None,
    ) -> None:
        super().__init__(load_profile(robot), max_episode_steps, render_mode)
        self._batch = make_batch(self.robot, 1, self.max_episode_steps, spread)
        self._drawn_from: np.random.Generator | None = None  # a new generator means new robots

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        asked = ResetOptions.of(options, self.robot)
        super().reset(seed=seed)
        self._batch.max_episode_steps, self._batch.goal = asked.steps or self.max_episode_steps, asked.goal
        if self._drawn_from is not self.np_random:
            self._drawn_from = self.np_random
            observations = self._batch.reset(self.np_random)
        else:
            self._batch.restart(np.ones(1, bool), observations := np.empty((1, 4), np.float32))
        self.running = True
        return observations[0], self._info(observations)

    def step(self, action: Array) -> Step:
        if not self.running:
            raise task.no_episode()
        observations, rewards, terminated, truncated = self._batch.step(task.force_of(action))
        self.running = not (terminated[0] or truncated[0])
        return observations[0], rewards.item(), terminated.item(), truncated.item(), self._info(observations)

    def _info(self, observations: Array) -> Info:
        info = {key: values.item() for key, values in self._batch.info(observations).items()}
        self.state = info["x"], info["x_dot"], info["theta"], info["theta_dot"]
        self.force, self.steps = info["force_applied"], info["episode_step"]
        self._show()
        return info
