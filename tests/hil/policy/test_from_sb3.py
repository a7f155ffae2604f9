"""A converted model gives the forces that the model gave in its own environment, or is refused."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers import NormalizeObservation, RescaleAction, TransformAction, TransformObservation
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import hil
import sim
from hil.learn.sb3 import ppo_from

ANY = Box(-np.inf, np.inf, (4,), np.float32)
SCALE = np.array([0.3, 0.3, 0.1, 1], np.float32)


def actions(low, high):
    return Box(low, high, (1,), np.float32)


class FiveNewtons(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = actions(-5, 5)


class Witness(gymnasium.Wrapper):
    """Notes each observation in SI units, with the force that answered it."""

    def reset(self, **settings):
        self.observation, info = self.env.reset(**settings)
        return self.observation, info

    def step(self, action):
        self.pairs.append((*self.observation, np.clip(action, -10, 10).item()))
        self.observation, *rest = self.env.step(action)
        return self.observation, *rest


SETUPS = {
    "rescaled from 0 to 1": lambda env: RescaleAction(env, np.float32(0), np.float32(1)),
    "rescaled to 5": lambda env: RescaleAction(env, np.float32(-5), np.float32(5)),
    "5 N": FiveNewtons,
    "reversed and halved": lambda env: TransformAction(env, lambda action: -2.5 * action, actions(-2, 2)),
    "NormalizeObservation": NormalizeObservation,
    "reordered": lambda env: TransformObservation(env, lambda seen: seen[::-1] / SCALE + 1, ANY),
    "VecNormalize": lambda env: VecNormalize(DummyVecEnv([lambda: env])),
}


def learned(wrap, learner=PPO, **settings):
    """A lively model, and what it does in its environment."""
    witness = Witness(sim.BalanceEnv())
    witness.pairs, env = [], wrap(witness)
    settings |= {"n_steps": 64} if learner is PPO else {"buffer_size": 100}
    model = learner("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [8, 8]}, **settings).learn(64)
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.add_(0.9 * torch.randn_like(parameter))
    model.save("model.zip")
    env.training = env.update_running_mean = False
    observations, witness.pairs = model.get_env().reset(), []
    for _ in range(100):
        observations = model.get_env().step(model.predict(observations, deterministic=True)[0])[0]
    pairs = np.array(witness.pairs)
    return model, env, pairs[:, :4], pairs[:, 4:]


@pytest.mark.parametrize("learner", [PPO, SAC])
@pytest.mark.parametrize("setup", SETUPS)
def test_wrappers_are_folded_in_and_a_loaded_model_asks_for_them(setup, learner):
    model, env, observations, forces = learned(SETUPS[setup], learner)
    assert hil.Policy.from_sb3(model)(observations) == pytest.approx(forces, abs=0.01)
    loaded = learner.load("model.zip")
    with pytest.raises(hil.InputError, match="env="):
        hil.Policy.from_sb3(loaded, "reference")
    policy = hil.Policy.from_sb3(loaded, env=env)
    assert policy(observations) == pytest.approx(forces, abs=0.01)

    continued = ppo_from(policy, RescaleAction(sim.BalanceEnv(), np.float32(-1), np.float32(1)), np.ones(4), 0.1)
    assert 10 * continued.predict(observations, deterministic=True)[0] == pytest.approx(forces, abs=0.01)


@pytest.mark.parametrize(("learner", "settings"), [(PPO, {}), (SAC, {}), (SAC, {"use_sde": True})])
def test_a_loaded_model_with_the_usual_spaces_needs_nothing_more(learner, settings):
    _, _, observations, forces = learned(
        lambda env: RescaleAction(env, np.float32(-1), np.float32(1)), learner, **settings
    )
    assert hil.Policy.from_sb3(learner.load("model.zip"), "reference")(observations) == pytest.approx(forces, abs=0.01)


def test_a_stated_scale_counts_once():
    model, _, observations, forces = learned(lambda env: TransformObservation(env, lambda seen: seen / SCALE, ANY))
    for one in (model, PPO.load("model.zip")):
        assert hil.Policy.from_sb3(one, "reference", SCALE)(observations) == pytest.approx(forces, abs=0.01)


def test_converting_leaves_the_environment_as_it_was():
    model, env, _, _ = learned(NormalizeObservation)
    env.update_running_mean, before = True, (env.obs_rms.count, env.unwrapped.state)
    hil.Policy.from_sb3(model)
    assert (env.obs_rms.count, env.unwrapped.state, env.update_running_mean) == (*before, True)


@pytest.mark.parametrize("setup", ["NormalizeObservation", "VecNormalize"])
def test_an_environment_without_the_statistics_is_refused(setup):
    learned(SETUPS[setup])
    for env in (SETUPS[setup](sim.BalanceEnv()), sim.BalanceEnv()):
        with pytest.raises(hil.InputError, match="Pass"):
            hil.Policy.from_sb3(PPO.load("model.zip"), env=env)


def test_what_a_network_cannot_hold_is_refused():
    class Squaring(FlattenExtractor):
        def forward(self, observations):
            return 50 * observations**2

    cubed = TransformAction(sim.BalanceEnv(), lambda action: 10 * action**3, actions(-1, 1))
    with pytest.raises(hil.InputError, match="more than scale and shift the actions"):
        hil.Policy.from_sb3(PPO("MlpPolicy", cubed))
    model = SAC("MlpPolicy", sim.BalanceEnv(), seed=0, policy_kwargs={"features_extractor_class": Squaring})
    with pytest.raises(hil.InputError, match="features extractor"):
        hil.Policy.from_sb3(model)
