"""What simulation and robot environments share: spaces, the latest state, and rendering."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from sim.envs.options import limit_given_to_make
from sim.errors import InputError
from sim.model.dynamics import State
from sim.model.profile import Profile
from sim.render.text import text_line
from sim.render.window import Window
from sim.tasks import task
from sim.tasks.task import Array

if TYPE_CHECKING:
    from sim.render.picture import Painter


class PendulumEnv(gymnasium.Env[Array, Array]):
    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 50}  # noqa: RUF012

    def __init__(self, robot: Profile, max_episode_steps: int, render_mode: str | None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode is {render_mode!r}. Choose ansi, rgb_array or human.")
        max_episode_steps = limit_given_to_make(self) or max_episode_steps
        if max_episode_steps < 1:
            raise InputError(f"max_episode_steps is {max_episode_steps}. It must be at least 1.")
        self.robot = robot
        self.max_episode_steps = max_episode_steps
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": round(1 / robot.dt)}
        self.observation_space = task.observation_space()
        self.action_space = task.action_space()
        self.state: State = (0.0, 0.0, 0.0, 0.0)  # x is measured from the goal
        self.force = 0.0
        self.steps = 0
        self.running = False
        self._paced = True  # nothing else keeps it from running faster than a viewer can follow
        self._painter: Painter | None = None
        self._window: Window | None = None
        if render_mode == "rgb_array":
            from sim.render import picture

            self._painter = picture.Painter(robot)
            self.render()  # the first drawing is slow

    def render(self) -> Any:
        if self._painter:
            return np.asarray(self._painter.draw(self.state, self.force))
        return text_line(self.robot, self.state, self.force) if self.render_mode == "ansi" else None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def _show(self) -> None:
        if self.render_mode == "human":
            self._window = self._window or Window(self.robot)
            self._window.show(self.state, self.force, self._paced)
