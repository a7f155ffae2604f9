"""What the importers share besides the layers: the units at both ends, and the check against the source."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hil.policy.expression import Expression, affine
from hil.policy.memory import Memory
from hil.policy.network import Network
from sim.errors import InputError
from sim.tasks.task import Array, Task

TOLERANCE = 0.002  # of the largest action: far above rounding, and below one count of duty
EPISODES, STEPS = 12, 40
REACH = 3.0  # times a signal's typical size, which is as far as a balancing robot goes

# From the step's number, the observation and the features, to the action as a share of the largest.
Source = Callable[[int, Array, Array], Any]


def plausible_episodes(task: Task) -> Array:
    """Episodes by steps by observations. They range from tiny, where nothing saturates, to wild."""
    rng, count = np.random.default_rng(0), len(task.observe)
    lasting, passing = rng.uniform(-1, 1, (EPISODES, 1, count)), rng.uniform(-1, 1, (EPISODES, STEPS, count))
    sizes = np.geomspace(0.01, REACH, EPISODES)[:, None, None] * task.typical
    return np.asarray((lasting + passing) / 2 * sizes, np.float32)


def check_against(source: Source, network: Network, memory: Memory, task: Task, advice: str) -> None:
    """The memory is told the source's actions, so that rounding is not fed back and cannot grow."""
    errors = []
    for episode in plausible_episodes(task):
        state = memory.start(1)
        for step, observation in enumerate(episode):
            features = memory.features(observation[None], state)
            shares = np.clip(np.ravel(source(step, observation, features[0])), -1, 1)
            errors.append(np.abs(network(features)[0] - shares).max())
            memory.note_actions(shares, state)
    if not (error := np.max(errors)) <= TOLERANCE:
        raise InputError(f"Converted, the model's actions would be up to {error:.1%} of the largest off. {advice}")


@dataclass(frozen=True)
class Ends:
    """What a user's bare network takes and gives."""

    task: Task
    memory: Memory
    observation_scale: Any = None
    output_range: Any = None
    oldest_first: bool = False

    def convert(self, follow: Callable[[Expression], Expression], run: Callable[[Array], Any]) -> Network:
        """`follow` and `run` are the network on an expression and on numbers, both for a batch of one."""
        count, task = len(self.memory.names), self.task
        order, scales = self._order(), scales_of(self.observation_scale, len(task.observe), count)
        outputs = follow(affine(lambda features: features[:, order] / scales, Expression.features(count)))
        if outputs.offset.size != task.outputs:
            raise InputError(
                f"The network gives {outputs.offset.size} values, and the task {task.name!r} needs {task.outputs}. "
                "Give its own task as task=, or convert only the part that gives the mean action."
            )
        low, high = self._range(outputs)

        def shares(values: Any) -> Any:
            return (2 * np.ravel(values) - high - low) / (high - low)

        network = affine(shares, outputs).network()
        check_against(
            lambda step, observation, features: shares(run(np.asarray(features[None, order] / scales, np.float32))),
            network, self.memory, task, "It must give the same action for the same input, by the same dense layers.",
        )  # fmt: skip
        return network

    def _order(self) -> np.ndarray:
        order, observed = np.arange(len(self.memory.names)), len(self.task.observe)
        if self.oldest_first and len(order) % observed:
            raise InputError("oldest_first is for a stack of whole frames. Give memory=frame_stack(task.observe, n).")
        return order.reshape(-1, observed)[::-1].ravel() if self.oldest_first else order

    def _range(self, outputs: Expression) -> np.ndarray:
        most = self.task.action_max
        if self.output_range is None:
            if most > 1 and np.abs(outputs.bounds()).max() <= 1 + TOLERANCE:
                raise InputError(
                    f"The network's output stays within +-1, and the task's action is up to {most:g} N. Say which "
                    f"outputs mean full force: output_range=(-1, 1), or (-{most:g}, {most:g}) if they are newtons."
                )
            return np.array([-most, most])
        ends = _numbers(self.output_range)
        if ends.shape != (2,) or not 0 < abs(ends[1] - ends[0]) < np.inf:
            raise InputError(
                f"output_range is {self.output_range!r:.40}. Give the outputs that mean full force backward and "
                "forward, such as (-1, 1)."
            )
        return ends


def scales_of(observation_scale: Any, observed: int, count: int) -> np.ndarray:
    """What each of `count` inputs was divided by. One frame's scales hold for every frame."""
    scales = _numbers(1.0 if observation_scale is None else observation_scale).ravel()
    if (
        len(scales) not in (1, observed, count)
        or count % len(scales)
        or not (np.isfinite(scales) & (scales != 0)).all()
    ):
        raise InputError(
            f"observation_scale is {observation_scale!r:.60}. Give what each of the {count} inputs was divided by."
        )
    return np.resize(scales, count)


def _numbers(given: Any) -> np.ndarray:
    try:
        return np.asarray(given, float)
    except (TypeError, ValueError):
        return np.array(np.nan)
