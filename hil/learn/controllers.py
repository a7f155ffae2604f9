"""Whatever a user gives as a controller: a policy, an LQR, a model with `predict`, or a plain function."""

from typing import Any

import numpy as np

from hil.policy.policy import Policy
from sim.errors import InputError
from sim.tasks.loading import TaskLike, load_task
from sim.tasks.lqr import LQR
from sim.tasks.task import Array, Controller, Task


class _Model:
    """A Stable-Baselines3 model, recurrent or not. It may have acted in +-1 for the task's largest action."""

    def __init__(self, model: Any, task: Task) -> None:
        self._model, self._scale = model, 1.0
        if (actions := getattr(model, "action_space", None)) is not None:
            usual = actions.shape == (task.outputs,) and (most := actions.high.max()) in (1, task.action_max)
            if not usual or model.observation_space != task.observation_space() or model.get_vec_normalize_env():
                raise InputError(
                    f"The model was not trained on the observations and actions of the task {task.name!r} as they "
                    "are. Give the right task, convert it with Policy.from_sb3, or wrap it in a function of your own."
                )
            self._scale = task.action_max / most
        self.reset()

    def reset(self) -> None:
        self._state = None

    def __call__(self, observations: Array) -> Any:
        starts = np.full(observations.shape[:-1] or 1, self._state is None)
        actions, self._state = self._model.predict(
            observations, state=self._state, episode_start=starts, deterministic=True
        )
        return self._scale * np.asarray(actions)


def task_of(controller: Any, given: TaskLike | None) -> Task:
    """The task that was given, or else the controller's own, or else `balance`."""
    return load_task(given or (controller.task if isinstance(controller, Policy | LQR) else "balance"))


def as_controller(given: Any, task: Task) -> Controller:
    if isinstance(given, Policy | LQR):
        task.check_same_spaces(given.task)
        return given
    if hasattr(given, "predict"):
        return _Model(given, task)
    if not callable(given):
        raise InputError(f"{given!r:.60} is no controller. Give a policy, a model, or a function of one observation.")
    function: Controller = given
    return function


def takes_batches(controller: Controller) -> bool:
    return isinstance(controller, Policy | LQR | _Model)


def forget(controller: Controller) -> None:
    """Before each episode: a controller with memory says so by having `reset`."""
    if reset := getattr(controller, "reset", None):
        reset()
