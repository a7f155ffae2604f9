"""Between Stable-Baselines3 and us: networks in both directions, and the batch stepper as its VecEnv."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from hil.learn.evaluation import rewards_of
from hil.learn.objective import STEPS, Objective
from hil.link.messages import Activation
from hil.policy.network import Layer, Network
from sim.envs.backends import make_batch
from sim.errors import InputError
from sim.model.profile import Profile, RobotProfile
from sim.tasks.task import FORCE_MAX, Array

_MODULES = {Activation.LINEAR: torch.nn.Identity, Activation.TANH: torch.nn.Tanh, Activation.RELU: torch.nn.ReLU}


def scale_of(profile: Profile) -> Array:
    """Typical sizes of the observation. Being fixed, they need not be saved as VecNormalize's must."""
    return np.array((0.3, 0.3, 0.1, 1.0) if isinstance(profile, RobotProfile) else (1.0, 1.0, 0.2, 1.0), np.float32)


def layers_of(model: Any) -> list[Layer]:
    """A model's deterministic actor. Where it squashes, its output is within +-1; else it is the unclipped action."""
    policy = model.policy
    if hasattr(policy, "mlp_extractor"):
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    else:
        modules = [*getattr(policy.actor, "latent_pi", ()), policy.actor.mu]
    layers: list[Layer] = []
    for module in (leaf for part in modules for leaf in part.modules() if not list(leaf.children())):
        activation = next((kind for kind, made in _MODULES.items() if isinstance(module, made)), None)
        if isinstance(module, torch.nn.Linear):
            weights, biases = (values.detach().cpu().numpy().copy() for values in (module.weight, module.bias))
            layers.append(Layer(weights, biases, Activation.LINEAR))
        elif activation is not None:
            layers[-1] = replace(layers[-1], activation=activation)
        elif isinstance(module, torch.nn.Hardtanh) and len(layers[-1].biases) == 1:  # SAC's, with gSDE
            layers[-1:] = layers[-1].clipped(module.min_val, module.max_val)
        else:
            raise InputError(f"Cannot convert a network with {type(module).__name__}. Use Tanh or ReLU.")
    if policy.squash_output:
        layers[-1] = replace(layers[-1], activation=Activation.TANH)
    return layers


def ppo_from(network: Network, env: Any, scale: Array, noise: float, **settings: Any) -> PPO:
    """A PPO whose mean action is the network's. `env` gives `observation / scale` and takes +-1."""
    *hidden, last = network.layers
    architecture = {"pi": [len(layer.biases) for layer in hidden], "vf": [32, 32]}
    design = {
        "net_arch": architecture,
        "activation_fn": torch.nn.ReLU if hidden and hidden[0].activation == Activation.RELU else torch.nn.Tanh,
        "log_std_init": float(np.log(noise)),
    }
    model = PPO("MlpPolicy", env, policy_kwargs=design, device="cpu", **settings)
    for number, layer in enumerate(hidden):  # PPO itself gives every layer the same activation
        model.policy.mlp_extractor.policy_net[2 * number + 1] = _MODULES[layer.activation]()
    model.policy.action_net = torch.nn.Sequential(model.policy.action_net, _MODULES[last.activation]())
    actor = [*model.policy.mlp_extractor.policy_net, *model.policy.action_net.modules()]
    linear = [module for module in actor if isinstance(module, torch.nn.Linear)]
    with torch.no_grad():
        for module, layer in zip(linear, [network.layers[0].after_scaling(scale), *network.layers[1:]], strict=True):
            module.weight.copy_(torch.as_tensor(layer.weights))
            module.bias.copy_(torch.as_tensor(layer.biases))
    return model


def network_of(model: PPO, scale: Array) -> Network:
    first, *rest = layers_of(model)
    return Network([first.after_scaling(1 / scale), *rest])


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
    """Scaled observations, actions of +-1, and the objective's rewards times `reward_scale`."""

    render_mode = None

    def __init__(self, objective: Objective, copies: int, reward_scale: float, rng: np.random.Generator) -> None:
        super().__init__(copies, Box(-np.inf, np.inf, (4,), np.float32), Box(-1, 1, (1,), np.float32))
        self._objective, self._reward_scale, self._rng = objective, reward_scale, rng
        self._batch = make_batch(objective.profile, copies, STEPS, objective.spread)
        self._scale = scale_of(objective.profile)

    def reset(self) -> Array:
        observations = self._batch.reset(self._rng)
        self._batch.steps[:] = self._rng.integers(STEPS, size=self.num_envs)  # so that they do not end together
        return observations / self._scale

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        batch = self._batch
        observations, rewards, terminated, truncated = batch.step(self._actions * FORCE_MAX)
        rewards = self._objective.shaped(rewards_of(self._objective.reward, observations, batch.force, rewards))
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for i in np.flatnonzero(truncated & ~terminated):
            infos[i] = {"terminal_observation": observations[i] / self._scale, "TimeLimit.truncated": True}
        batch.restart(done, observations)
        return (
            observations / self._scale,
            np.maximum(rewards, 0.0) * ~terminated * self._reward_scale,
            done,
            infos,
        )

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
