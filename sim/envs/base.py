"""What the simulated and the real environments share: one copy's episode, its info, and rendering."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from sim.envs.batch import Batch, no_episode
from sim.envs.options import limit_given_to_make
from sim.envs.table import ROW, Table
from sim.errors import InputError
from sim.model.profile import Profile, RobotProfile
from sim.render.scene import Scene
from sim.render.text import text_line
from sim.render.window import Window
from sim.tasks.task import Array, Info, Step, Task

if TYPE_CHECKING:
    from sim.render.picture import Painter

_STEP, _LAST_STEP, _REWARD, _CAUSE = ROW.step, ROW.last_step, ROW.reward, ROW.cause


def info_rows(profile: Profile, task: Task) -> dict[str, int]:
    """The keys of `info` that are real numbers, and their rows in a batch's table."""
    names: Sequence[str] = ("x", "x_dot", "theta", "theta_dot")
    if isinstance(profile, RobotProfile):
        names = (*names, *task.observe, *("y", "heading", "turn_rate", "force_left", "force_right") * task.steers)
    return {name: getattr(ROW, name) for name in names} | {"force_applied": ROW.force}


class PendulumEnv(gymnasium.Env[Array, Array]):
    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 50}  # noqa: RUF012

    def __init__(self, robot: Profile, max_episode_steps: int, render_mode: str | None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode is {render_mode!r}. Choose ansi, rgb_array or human.")
        self.robot = robot
        self.max_episode_steps = limit_given_to_make(self) or max_episode_steps
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": round(1 / robot.dt)}
        self.running = False
        self._paced = True  # nothing else keeps it from running faster than a viewer can follow
        self._painter: Painter | None = None
        self._window: Window | None = None

    def step(self, action: Array) -> Step:
        if not self.running:
            raise no_episode()
        observation = self.batch.step_one(action)[0]
        values = self.batch.first
        terminated, truncated = values[_CAUSE] != 0, values[_STEP] >= values[_LAST_STEP]
        self.running = not (terminated or truncated)
        return observation, values[_REWARD], terminated, truncated, self._info(values)

    def set_command(self, speed: float, turn_rate: float) -> None:
        """In m/s and rad/s, positive forward and to the left. It holds, across resets, until it is changed."""
        self.batch.set_command(speed, turn_rate)

    @property
    def values(self) -> Table:
        """The latest signals and more, by ROW."""
        return self.batch.table[:, 0]

    @property
    def steps(self) -> int:
        return int(self.batch.first[_STEP])

    def render(self) -> Any:
        if self._painter:
            return np.asarray(self._painter.draw(self._scene()))
        return text_line(self.robot, self._scene()) if self.render_mode == "ansi" else None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def _use(self, batch: Batch) -> None:
        self.batch, self.task = batch, batch.task
        self.observation_space, self.action_space = self.task.observation_space(), self.task.action_space()
        self._info_rows = tuple(info_rows(self.robot, self.task).items())
        if self.render_mode == "rgb_array":
            from sim.render import picture

            self._painter = picture.Painter(self.robot)
            self.render()  # the first drawing is slow

    def _begin(self) -> tuple[Array, Info]:
        observation = self.batch.begin(self.np_random)[0]
        self.running = True
        return observation, self._info(self.batch.first)

    def _info(self, values: Sequence[float]) -> Info:
        info: Info = {}
        for key, row in self._info_rows:
            info[key] = values[row]
        info["episode_step"] = int(values[_STEP])
        if self.render_mode == "human":
            self._window = self._window or Window(self.robot)
            self._window.show(self._scene(), self._paced)
        return info

    def _scene(self) -> Scene:
        return Scene(self.task.steers, *(float(self.values[getattr(ROW, name)]) for name in Scene._fields[1:]))
