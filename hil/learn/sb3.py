"""Stable-Baselines3's PPO on our networks, and the batch stepper as its VecEnv."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch.nn import functional

from hil.learn.objective import STEPS, Objective
from hil.learn.start import typical_features
from hil.policy.network import Activation, Network
from hil.policy.policy import Policy
from sim.envs.table import ROW
from sim.tasks.task import Array


class _Actor(torch.nn.Module):
    """A Network with parameters that PPO can change. It does not clip its output."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._layers = network.layers
        arrays = {f"{part}{n}": getattr(layer, part) for n, layer in enumerate(self._layers) for part in _PARTS}
        tensors = {
            name: torch.tensor(one) for name, one in (arrays | {"linear": network.linear}).items() if one is not None
        }
        self.values = torch.nn.ParameterDict(tensors)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        inputs = features
        for n, layer in enumerate(self._layers):
            outputs = functional.linear(inputs, self.values[f"weights{n}"], self.values[f"biases{n}"])
            if layer.gate is not None:
                outputs = outputs * (1 + functional.linear(inputs, self.values[f"gate{n}"]))
            if layer.activation != Activation.LINEAR:  # torch has the same names
                takes_alpha = layer.activation in (Activation.LEAKY_RELU, Activation.ELU)
                outputs = getattr(functional, layer.activation.name.lower())(outputs, *[layer.alpha] * takes_alpha)
            inputs = outputs
        return inputs + functional.linear(features, self.values["linear"]) if "linear" in self.values else inputs

    def network(self) -> Network:
        arrays: Any = {name: tensor.detach().numpy().copy() for name, tensor in self.values.items()}
        layers = [
            replace(layer, **{part: arrays.get(f"{part}{n}") for part in _PARTS})
            for n, layer in enumerate(self._layers)
        ]
        return Network(layers, arrays.get("linear"))


_PARTS = ("weights", "biases", "gate")


def scaled_spaces(policy: Policy) -> tuple["Box[np.float32]", "Box[np.float32]"]:
    """PPO sees the features over their typical sizes, and acts in shares of the largest action."""
    network = policy.network
    return Box(-np.inf, np.inf, (network.inputs,), np.float32), Box(-1, 1, (network.outputs,), np.float32)


def ppo_from(policy: Policy, env: Any, noise: float, **settings: Any) -> PPO:
    """A PPO whose mean action is the policy's. `env` has the scaled spaces."""
    design = {"net_arch": {"pi": [], "vf": [32, 32]}, "log_std_init": float(np.log(noise))}
    model = PPO("MlpPolicy", env, policy_kwargs=design, device="cpu", **settings)
    inner: Any = model.policy
    inner.action_net = _Actor(policy.network.after_scaling(typical_features(policy)))
    inner.optimizer = inner.optimizer_class(inner.parameters(), **inner.optimizer_kwargs)  # PPO sets its rate
    return model


def learned(model: PPO, policy: Policy) -> Policy:
    """The policy that the model was made from, with the network that it has now."""
    actor: Any = model.policy.action_net
    return policy.with_network(actor.network().after_scaling(1 / typical_features(policy)))


class EachRollout(BaseCallback):
    """Calls `action` before every rollout, which is after every update."""

    def __init__(self, action: Callable[[], object]) -> None:
        super().__init__()
        self._action = action

    def _on_rollout_start(self) -> None:
        self._action()

    def _on_step(self) -> bool:
        return True


class BatchVecEnv(VecEnv):
    """The scaled spaces of `policy`, with its memory, and the objective's rewards times `reward_scale`."""

    render_mode = None

    def __init__(
        self, policy: Policy, objective: Objective, copies: int, reward_scale: float, rng: np.random.Generator
    ) -> None:
        super().__init__(copies, *scaled_spaces(policy))
        self._objective, self._reward_scale, self._rng = objective, reward_scale, rng
        self._batch, self._scale = objective.batch(copies), typical_features(policy)
        self._memory, self._state = policy.memory, policy.memory.start(copies)

    def reset(self) -> Array:
        observations = self._batch.reset(self._rng)
        self._batch.table[ROW.last_step] -= self._rng.integers(STEPS, size=self.num_envs)  # not to end together
        self._state[:] = 0
        return self._memory.features(observations, self._state) / self._scale

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        batch, memory = self._batch, self._memory
        memory.note_actions(self._actions, self._state)
        observations = batch.step(self._actions * batch.task.action_max)
        rewards, terminated = self._objective.shaped(batch.rewards), batch.terminated
        done = terminated | batch.truncated
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        timed_out = np.flatnonzero(done & ~terminated)
        for i, last in zip(timed_out, memory.features(observations[timed_out], self._state[timed_out]), strict=True):
            infos[i] = {"terminal_observation": last / self._scale, "TimeLimit.truncated": True}
        self._state[done] = 0
        features = memory.features(batch.restart(done, observations), self._state)
        return features / self._scale, np.maximum(rewards, 0.0) * ~terminated * self._reward_scale, done, infos

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("The copies are not separate environments.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Sequence[int] | Any = None) -> list[bool]:
        return [False] * self.num_envs
