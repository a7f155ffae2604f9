"""A policy's memory as a wrapper, for a user's own learner."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from hil.policy.memory import Memory, Terms
from sim.errors import InputError
from sim.tasks.task import Array, Info, Step, Task

_RESCALERS = (gymnasium.wrappers.RescaleAction, gymnasium.wrappers.vector.RescaleAction)


def wrappers_of(env: Any) -> list[Any]:
    """From the outermost inwards."""
    return [env, *wrappers_of(env.env)] if isinstance(env, gymnasium.Wrapper | VectorWrapper) else []


class WithMemory(gymnasium.Wrapper[Array, Array, Array, Array], gymnasium.utils.RecordConstructorArgs):
    """The observation becomes the features of a policy with these terms: the observation, and then each term.

    It takes a single or a vector environment. Put it inside any wrapper that changes observations.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **named: Any) -> Any:
        return _VectorWithMemory(env, *arguments, **named) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: gymnasium.Env[Array, Array], terms: Terms) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, terms=terms)
        super().__init__(env)
        self.memory = _memory_for(env, terms, env.observation_space, env.action_space)
        self.observation_space = _space_of(self.memory)
        self._state = self.memory.start(1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = self.memory.start(1)
        return self.features(observation), info

    def step(self, action: Array) -> Step:
        observation, *rest = self.env.step(action)
        self.memory.note_actions(_shares(np.ravel(action), self.action_space), self._state)
        return self.features(observation), *rest  # type: ignore[return-value]

    def features(self, observation: Array) -> Array:
        return np.asarray(self.memory.features(np.ascontiguousarray(observation, np.float32)[None], self._state)[0])


class _VectorWithMemory(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], terms: Terms) -> None:
        super().__init__(env)
        self.memory = _memory_for(env, terms, env.single_observation_space, env.single_action_space)
        self.single_observation_space = _space_of(self.memory)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)
        self._mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._state = self.memory.start(env.num_envs)
        self._latest = np.zeros((env.num_envs, len(self.memory.names)), np.float32)
        self._restarting = np.zeros(env.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        rows = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        observations, info = self.env.reset(seed=seed, options=options)
        self._restarting[rows] = False
        fresh = self.memory.start(rows.sum())
        self._latest[rows] = self._features(observations[rows], fresh)
        self._state[rows] = fresh
        return self._latest.copy(), info

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended = terminated | truncated
        self.memory.note_actions(
            _shares(np.reshape(actions, (self.num_envs, -1)), self.single_action_space), self._state
        )
        if self._mode == AutoresetMode.SAME_STEP:
            for row in np.flatnonzero(ended):
                info["final_obs"][row] = self._features(info["final_obs"][row][None], self._state[row : row + 1])[0]
            self._state[ended] = 0
        self._state[self._restarting] = 0
        self._restarting = ended & (self._mode == AutoresetMode.NEXT_STEP)
        self._latest = self._features(observations, self._state)
        return self._latest.copy(), rewards, terminated, truncated, info

    def _features(self, observations: Any, state: Array) -> Array:
        return self.memory.features(np.array(observations, np.float32), state)


def _memory_for(env: Any, terms: Terms, observations: Any, actions: Any) -> Memory:
    copies = getattr(env.unwrapped, "envs", None)  # of a SyncVectorEnv
    one = copies[0] if copies else env
    task = getattr(one.unwrapped, "task", None)
    if not isinstance(task, Task):
        raise InputError(
            "WithMemory needs one of this package's environments. For copies in other processes, wrap each copy."
        )
    is_rescaled = any(isinstance(wrapper, _RESCALERS) for wrapper in wrappers_of(env) + wrappers_of(one))
    if observations != task.observation_space() or not (is_rescaled or actions == task.action_space()):
        raise InputError(
            "A wrapper inside WithMemory changes the observations or the actions, and memory is kept in the task's own "
            "units. Put WithMemory first, and that wrapper around it."
        )
    return Memory(terms, task.observe, task.outputs, one.unwrapped.robot.dt)


def _space_of(memory: Memory) -> "Box[np.float32]":
    return Box(-np.inf, np.inf, (len(memory.names),), np.float32)


def _shares(actions: Any, space: Any) -> Array:
    return np.asarray(((2 * actions - space.high - space.low) / (space.high - space.low)).clip(-1, 1), np.float32)
