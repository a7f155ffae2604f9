"""A converted model gives the actions that the model gave in its own environment, or is refused."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers import (
    FlattenObservation,
    FrameStackObservation,
    NormalizeObservation,
    RescaleAction,
    TransformAction,
    TransformObservation,
)
from sb3_contrib import TQC, RecurrentPPO
from stable_baselines3 import A2C, DDPG, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

import hil
import sim
from tests.helpers import connect
from tests.hil.policy.policies import EVERY_TERM, observations

ANY = Box(-np.inf, np.inf, (4,), np.float32)
SCALE = np.array([0.3, 0.3, 0.1, 1], np.float32)


def actions(low, high):
    return Box(low, high, (1,), np.float32)


def rescaled(env, low=-1, high=1):
    return RescaleAction(env, np.float32(low), np.float32(high))


def vec(env):
    return DummyVecEnv([lambda: env])


class FiveNewtons(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = actions(-5, 5)


class Witness(gymnasium.Wrapper):
    """Notes each observation in SI units, whether it began an episode, and the action that answered it."""

    def reset(self, **settings):
        self.observation, info = self.env.reset(**settings)
        self.begins = True
        return self.observation, info

    def step(self, action):
        most = self.unwrapped.task.action_max
        self.steps.append((self.observation, self.begins, np.clip(action, -most, most) / most))
        (self.observation, *rest), self.begins = self.env.step(action), False
        return self.observation, *rest


NEED_THEIR_ENV = {
    "rescaled from 0 to 1": lambda env: rescaled(env, 0, 1),
    "rescaled to 5": lambda env: rescaled(env, -5, 5),
    "5 N": FiveNewtons,
    "reversed and halved": lambda env: TransformAction(env, lambda action: -2.5 * action, actions(-2, 2)),
    "NormalizeObservation": NormalizeObservation,
    "reordered": lambda env: TransformObservation(env, lambda seen: seen[::-1] / SCALE + 1, ANY),
    "VecNormalize": lambda env: VecNormalize(vec(env)),
    "VecNormalize with a tight clip": lambda env: VecNormalize(vec(env), clip_obs=1.0),
    "normalised stack": lambda env: VecNormalize(VecFrameStack(vec(env), 3)),
    "normalised Gymnasium stack": lambda env: NormalizeObservation(FlattenObservation(FrameStackObservation(env, 3))),
    "Gymnasium stack of normalised": lambda env: FrameStackObservation(NormalizeObservation(env), 3),
    "zeros after normalising": lambda env: FrameStackObservation(NormalizeObservation(env), 3, padding_type="zero"),
    "VecNormalize on a Gymnasium stack": lambda env: VecNormalize(vec(FrameStackObservation(env, 2))),
    "memory": lambda env: rescaled(hil.WithMemory(env, EVERY_TERM)),
    "memory of rescaled actions": lambda env: hil.WithMemory(rescaled(env, 0, 1), EVERY_TERM),
    "normalised memory": lambda env: VecNormalize(vec(hil.WithMemory(env, EVERY_TERM))),
    "stack of memory": lambda env: VecFrameStack(vec(hil.WithMemory(env, EVERY_TERM)), 2),
}
TOLD_BY_THEIR_SPACES = {
    "plain": lambda env: env,
    "rescaled": rescaled,
    "VecFrameStack": lambda env: VecMonitor(VecFrameStack(vec(env), 4)),
    "FrameStackObservation": lambda env: FrameStackObservation(rescaled(env), 3),
    "flattened": lambda env: FlattenObservation(FrameStackObservation(env, 3)),
}
OTHERS = {
    "zeros": lambda env: FrameStackObservation(env, 3, padding_type="zero"),
    "own padding": lambda env: FlattenObservation(FrameStackObservation(env, 3, padding_type=SCALE)),
    "stack of VecNormalize": lambda env: VecFrameStack(VecNormalize(vec(env)), 3),
    "stack of clipped": lambda env: VecFrameStack(VecNormalize(vec(env), clip_obs=1.5), 3, "first"),
    "VecFrameStack of NormalizeObservation": lambda env: VecFrameStack(vec(NormalizeObservation(env)), 2),
}


def learned(wrap, learner=PPO, task="balance", design=(), **settings):
    """A lively model, its environment, and a test of whether a policy acts as the model did there."""
    witness = Witness(sim.BalanceEnv(max_episode_steps=15, task=task))
    witness.steps, env = [], wrap(witness)
    settings |= {"n_steps": 64} if learner in (PPO, A2C) else {"buffer_size": 100}
    model = learner("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [8, 8], **dict(design)}, **settings).learn(64)
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.add_(0.4 * torch.randn_like(parameter))
    model.save("model.zip")
    freeze(model.get_env())
    seen, witness.steps = model.get_env().reset(), []
    for _ in range(60):
        seen = model.get_env().step(model.predict(seen, deterministic=True)[0])[0]
    steps = list(witness.steps)

    def check(policy):
        given = [policy.predict(one, episode_start=[begins])[0] for one, begins, _ in steps]
        expected = np.array([action for *_, action in steps])
        assert expected.std() > 0.004
        assert np.array(given) / policy.task.action_max == pytest.approx(expected, abs=4e-4)

    return model, env, check


def freeze(env):
    env.training = env.update_running_mean = False
    for inner in (vars(env).get("venv"), vars(env).get("env"), *vars(env).get("envs", ())):
        if inner is not None:
            freeze(inner)


@pytest.mark.parametrize("learner", [PPO, SAC])
@pytest.mark.parametrize("setup", NEED_THEIR_ENV)
def test_wrappers_are_folded_in_and_a_loaded_model_asks_for_them(setup, learner):
    model, env, check = learned(NEED_THEIR_ENV[setup], learner)
    check(hil.Policy.from_sb3(model))
    with pytest.raises(hil.InputError, match="env="):
        hil.Policy.from_sb3(learner.load("model.zip"), "reference")
    check(hil.Policy.from_sb3(learner.load("model.zip"), env=env))


@pytest.mark.parametrize("setup", OTHERS)
def test_each_padding_of_a_frame_stack_is_matched(setup):
    model, env, check = learned(OTHERS[setup])
    check(hil.Policy.from_sb3(model))
    hil.Policy.from_sb3(PPO.load("model.zip"), env=env).save("policy.npz")
    check(hil.Policy.load("policy.npz"))


@pytest.mark.parametrize(("learner", "task"), [(PPO, "balance"), (SAC, "balance"), (PPO, "drive"), (SAC, "drive")])
@pytest.mark.parametrize("setup", TOLD_BY_THEIR_SPACES)
def test_a_loaded_model_with_the_usual_spaces_needs_only_its_robot(setup, learner, task):
    model, _, check = learned(TOLD_BY_THEIR_SPACES[setup], learner, task)
    for policy in (hil.Policy.from_sb3(model), hil.Policy.from_sb3(learner.load("model.zip"), "reference")):
        check(policy)
        assert (policy.task, len(policy.network.layers)) == (sim.load_task(task), 3)


@pytest.mark.parametrize(
    ("learner", "design", "settings"),
    [(A2C, {"activation_fn": torch.nn.ELU}, {}), (TD3, {}, {}), (DDPG, {}, {}), (TQC, {}, {}),
     (SAC, {}, {"use_sde": True}), (PPO, {"squash_output": True}, {"use_sde": True})],
)  # fmt: skip
def test_other_learners_convert(learner, design, settings):
    model, _, check = learned(rescaled, learner, "drive", design, **settings)
    check(hil.Policy.from_sb3(model))


@pytest.mark.parametrize("learner", [PPO, SAC])
def test_saved_statistics_are_asked_for_and_then_used(learner):
    _, env, check = learned(lambda env: VecNormalize(VecFrameStack(vec(env), 2)), learner, "drive")
    env.save("statistics.pkl")
    with pytest.raises(hil.InputError, match="VecNormalize"):
        hil.Policy.from_sb3(learner.load("model.zip"), "reference")
    env = VecNormalize.load("statistics.pkl", VecFrameStack(vec(sim.BalanceEnv(task="drive")), 2))
    check(hil.Policy.from_sb3(learner.load("model.zip"), env=env))


def test_a_clip_is_a_layer_only_where_usual_observations_reach_it():
    env = VecNormalize(vec(sim.BalanceEnv()))
    model, env.obs_rms.count = PPO("MlpPolicy", env, seed=0), 100
    for variance, layers in ((SCALE**2, 3), (SCALE**2 * [1, 1, 1, 1e-4], 4)):
        env.obs_rms.var = variance.astype(float)
        policy = hil.Policy.from_sb3(model)
        assert len(policy.network.layers) == layers
        expected = model.predict(env.normalize_obs(observations()), deterministic=True)[0]
        assert policy(observations()) == pytest.approx(expected, abs=1e-5)


def test_a_stated_scale_counts_once():
    model, _, check = learned(lambda env: TransformObservation(env, lambda seen: seen / SCALE, ANY))
    for one in (model, PPO.load("model.zip")):
        check(hil.Policy.from_sb3(one, "reference", SCALE))


def test_a_task_of_ones_own_comes_from_the_environment_or_must_be_given():
    task = sim.load_task("balance").changed(name="blind", observe=["theta", "theta_dot", "x_dot"])
    model, _, check = learned(lambda env: FrameStackObservation(env, 2), task=task)
    assert hil.Policy.from_sb3(model).task is task
    with pytest.raises(hil.InputError, match="task"):
        hil.Policy.from_sb3(PPO.load("model.zip"), "reference")
    with pytest.raises(hil.InputError, match="not those of the task 'balance'"):
        hil.Policy.from_sb3(model, task="balance")
    check(hil.Policy.from_sb3(PPO.load("model.zip"), "reference", task=task))


def test_the_robot_is_that_of_the_models_environment_or_must_be_given():
    model = PPO("MlpPolicy", sim.SurvivalBonus(gymnasium.make("BalanceSim-v0", robot="balbot")))
    assert hil.Policy.from_sb3(model).robot.name == "balbot"
    assert hil.Policy.from_sb3(PPO("MlpPolicy", "TwoWheeledInvertedPendulum-v0")).robot.name == "cartpole"
    model.save("model.zip")
    with pytest.raises(hil.InputError, match="which robot"):
        hil.Policy.from_sb3(PPO.load("model.zip"))


def test_a_model_that_learns_on_the_robot_is_converted_without_moving_it():
    mock = hil.Mock("balbot")
    with connect(mock) as env:
        model, begun = PPO("MlpPolicy", rescaled(env), seed=0), mock.time
        policy = hil.Policy.from_sb3(model)
        assert (policy.robot.name, mock.time) == ("balbot", begun)
    assert policy(SCALE) == pytest.approx(10 * model.predict(SCALE, deterministic=True)[0], abs=1e-5)


def ahead(observation, force):
    return -abs(observation[..., 0] - 0.1)


def test_a_custom_reward_becomes_the_tasks_own():
    policy = hil.Policy.from_sb3(PPO("MlpPolicy", FrameStackObservation(sim.CustomReward(sim.BalanceEnv(), ahead), 2)))
    env = sim.BalanceEnv(task=policy.task_to_train())
    env.reset(seed=0)
    observation, reward, *_ = env.step([1.0])
    assert reward == pytest.approx(ahead(observation, None), abs=1e-6)
    policy.save("policy.npz")
    assert hil.Policy.load("policy.npz").task.lacks_code
    of_normalised = PPO("MlpPolicy", sim.CustomReward(NEED_THEIR_ENV["reordered"](sim.BalanceEnv()), ahead))
    assert hil.Policy.from_sb3(of_normalised).task.lacks_code


def test_copies_in_other_processes_are_judged_by_their_spaces():
    copies = SubprocVecEnv([partial(sim.CustomReward, sim.BalanceEnv("balbot"), ahead)], "fork")
    try:
        model = PPO("MlpPolicy", VecFrameStack(copies, 2), seed=0)
        policy = hil.Policy.from_sb3(model)
    finally:
        copies.close()
    assert (policy.robot.name, policy.task.lacks_code) == ("balbot", True)
    assert policy(SCALE) == pytest.approx(model.predict(np.append(np.zeros(4), SCALE), deterministic=True)[0], abs=1e-5)


def test_converting_leaves_the_environment_as_it_was():
    model, env, _ = learned(lambda env: NormalizeObservation(FrameStackObservation(hil.WithMemory(env, EVERY_TERM), 2)))
    env.update_running_mean = True

    def state():
        parts = env.obs_rms.count, env.unwrapped.values, *env.env.obs_queue, env.env.env._state, env.update_running_mean
        return np.hstack([np.ravel(part) for part in parts])

    before = state()
    hil.Policy.from_sb3(model)
    assert np.array_equal(state(), before)


@pytest.mark.parametrize("setup", ["NormalizeObservation", "VecNormalize"])
def test_an_environment_without_the_statistics_is_refused(setup):
    learned(NEED_THEIR_ENV[setup])
    for env in (NEED_THEIR_ENV[setup](sim.BalanceEnv()), sim.BalanceEnv()):
        with pytest.raises(hil.InputError, match="Pass"):
            hil.Policy.from_sb3(PPO.load("model.zip"), env=env)


class Squaring(FlattenExtractor):
    def forward(self, observations):
        return 50 * observations**2


def test_what_a_policy_cannot_hold_is_refused():
    env = sim.BalanceEnv()
    for model, words in (
        (PPO("MlpPolicy", TransformAction(env, lambda action: 10 * action**3, actions(-1, 1))), "shift the actions"),
        (PPO("MlpPolicy", TransformObservation(env, np.tanh, ANY)), "shift the observations"),
        (PPO("MlpPolicy", gymnasium.wrappers.MaxAndSkipObservation(env)), "repeat or skip"),
        (PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": Squaring}), "`pow` in Squaring"),
        (RecurrentPPO("MlpLstmPolicy", env), "`evaluate` and `run` take a recurrent model as it is"),
        (PPO("MlpPolicy", "CartPole-v1"), "continuous"),
        ("model.zip", "needs a model"),
    ):
        with pytest.raises(hil.InputError, match=words):
            hil.Policy.from_sb3(model)
