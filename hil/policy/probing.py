"""Finding what an environment's wrappers do to observations and actions, by passing samples through them."""

import copy
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import StackedObservations, VecFrameStack, VecNormalize

from hil.policy.conversion import REACH
from hil.policy.memory import Terms, frame_stack
from hil.policy.with_memory import WithMemory, wrappers_of
from sim.envs.base import info_rows
from sim.envs.wrappers import CustomReward
from sim.errors import InputError
from sim.model.profile import Profile
from sim.tasks.task import Array, Info, Step, Task

SPARE_SAMPLES = 64  # beyond those that a fit needs, so that anything but scaling and shifting shows
ROUNDING = 1e-3  # of a value's range; float32 leaves far less, and clipping or noise far more

# They change neither observations nor actions, and would count, film or score the samples.
_ONLOOKERS = (Monitor, wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.PassiveEnvChecker, CustomReward)


@dataclass(frozen=True)
class Affine:
    """`values @ matrix + offset`."""

    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values @ self.matrix + self.offset)

    def undone(self, results: np.ndarray) -> np.ndarray:
        return np.asarray((results - self.offset) @ np.linalg.pinv(self.matrix))

    @classmethod
    def through(cls, inputs: np.ndarray, outputs: np.ndarray, what: str) -> Self:
        solution = np.linalg.lstsq(np.column_stack([inputs, np.ones(len(inputs))]), outputs, rcond=None)[0]
        sizes = np.append(np.abs(inputs).max(0), 1)[:, None]
        solution[np.abs(solution * sizes) < 1e-6 * np.abs(outputs).max(0)] = 0  # only rounding made these
        found = cls(solution[:-1], solution[-1])
        if not _agree(found(inputs), outputs, outputs):
            raise InputError(
                f"The environment's wrappers do more than scale and shift the {what}, which a policy cannot hold. "
                "If they only add noise or delay for training, pass env= without those wrappers."
            )
        return found


def _agree(one: np.ndarray, other: np.ndarray, samples: np.ndarray) -> bool:
    return bool((np.abs(one - other) <= ROUNDING * np.ptp(samples, axis=0) + 1e-6).all())


class StandIn(gymnasium.Env[Array, Array]):
    """It shows the observation that it is given, and notes its actions as shares of the largest."""

    def __init__(self, robot: Profile, task: Task) -> None:
        self.robot, self.task = robot, task
        self.observation_space, self.action_space = task.observation_space(), task.action_space()
        self.observation: Array = np.zeros(len(task.observe), np.float32)
        self.shares: list[np.ndarray] = []

    def reset(self, **settings: Any) -> tuple[Array, Info]:
        info = dict.fromkeys(info_rows(self.robot, self.task), 0.0)
        return self.observation.copy(), info | {"episode_step": 0, "duty": 0, "cause": "", "ticks": 1, "driver": "host"}

    def step(self, action: Array) -> Step:
        self.shares.append(np.array(self.task.action_of(action)[: self.task.outputs]) / self.task.action_max)
        observation, info = StandIn.reset(self)
        return observation, 0.0, False, False, info


class Rehearsal:
    """Copies of the wrappers around a stand-in, so that nothing moves and no statistics change.

    `vec_wrappers` are Stable-Baselines3's, from the innermost outwards. VecNormalize's clip is left to the caller.
    """

    def __init__(self, env: Any, vec_wrappers: Sequence[Any], robot: Profile, task: Task) -> None:
        self._stand_in = StandIn(robot, task)
        inner = copy.copy(env.unwrapped)  # for wrappers that read its attributes
        inner.step, inner.reset = self._stand_in.step, self._stand_in.reset
        for wrapper in reversed(wrappers_of(env)):
            if not isinstance(wrapper, _ONLOOKERS):
                outer = copy.copy(wrapper)
                for name, value in vars(wrapper).items():
                    if isinstance(value, deque | list | dict | np.ndarray):
                        setattr(outer, name, copy.copy(value))
                outer.env, outer.update_running_mean = inner, False
                inner = outer
        self.env, self.task, self._vec_wrappers = inner, task, list(vec_wrappers)
        self._stacks = {one: _empty_stack(one) for one in vec_wrappers if isinstance(one, VecFrameStack)}
        self.with_memory = next((one for one in wrappers_of(inner) if isinstance(one, WithMemory)), None)

    def show(self, observation: Array, action: Any = None) -> np.ndarray:
        """What the learner sees of an observation that follows its action. With no action, an episode begins."""
        self._stand_in.observation, steps = observation, len(self._stand_in.shares)
        seen = np.asarray((self.env.reset() if action is None else self.env.step(np.copy(action)))[0])[None]
        if len(self._stand_in.shares) != steps + (action is not None):
            raise InputError("The environment's wrappers repeat or skip actions, and a policy acts on every step.")
        for wrapper in self._vec_wrappers:
            if stack := self._stacks.get(wrapper):
                seen = stack.reset(seen) if action is None else stack.update(seen, np.zeros(1, bool), [{}])[0]
            elif isinstance(wrapper, VecNormalize) and wrapper.norm_obs:
                statistics: Any = wrapper.obs_rms
                seen = (seen - statistics.mean) / np.sqrt(statistics.var + wrapper.epsilon)
        return np.array(seen[0], float)

    def probe(self) -> tuple[Terms, Affine, Affine]:
        """The memory's terms, from the features to what the learner sees, and from its action to shares.

        This uses the rehearsal up.
        """
        task, space, rng = self.task, self.env.action_space, np.random.default_rng(0)
        terms = self.with_memory.memory.terms if self.with_memory else {}
        names = [*task.observe, *terms]
        sizes = np.append(REACH * task.typical, np.ones(len(terms)))
        frames = max(self._frames(), self.show(self._stand_in.observation).size // len(names))
        count = frames * (len(names) + 1) + SPARE_SAMPLES
        samples = np.asarray(rng.uniform(-1, 1, (count, len(names))) * sizes, np.float32)
        actions = rng.uniform(space.low, space.high, (count - 1, *space.shape)).astype(np.float32)
        if self.with_memory:  # true terms follow from one another, and a fit could not tell them apart
            upcoming = iter(samples)
            self.with_memory.features = lambda observation: next(upcoming).copy()  # type: ignore[method-assign]
        steps = zip(samples[:, : len(task.observe)], [None, *actions], strict=True)
        seen = np.array([self.show(observation, action).ravel() for observation, action in steps])
        stacked = np.hstack([samples[frames - 1 - age : count - age] for age in range(frames)])
        sight = Affine.through(stacked, seen[frames - 1 :], "observations")

        stack = frame_stack(names, frames)
        if not _agree(sight(np.tile(samples[0], frames)), seen[0], seen):  # else the first frame is repeated
            padding = sight.undone(seen[0])[len(names) :].round(7).tolist()
            stack = {
                name: replace(term, first=first) for (name, term), first in zip(stack.items(), padding, strict=True)
            }
        return {**terms, **stack}, sight, Affine.through(actions, np.array(self._stand_in.shares), "actions")

    def _frames(self) -> int:
        sizes = [one.stack_size for one in wrappers_of(self.env) if isinstance(one, wrappers.FrameStackObservation)]
        return 1 + sum(size - 1 for size in sizes + [stack.n_stack for stack in self._stacks.values()])


def _empty_stack(wrapper: Any) -> StackedObservations[np.ndarray]:
    order = "first" if wrapper.stacked_obs.channels_first else "last"
    return StackedObservations(1, wrapper.stacked_obs.n_stack, wrapper.venv.observation_space, order)
