import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import NormalizeObservation, RescaleAction, TransformAction

import hil
import sim
from hil.policy import PastAction
from tests.hil.policy.policies import EVERY_TERM, random_policy


def short(task="balance"):
    return sim.BalanceEnv(max_episode_steps=7, task=task)


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_a_network_on_the_wrappers_features_acts_as_its_policy_on_observations(task):
    policy, env = random_policy(task), hil.WithMemory(short(task), EVERY_TERM)
    for seed in range(2):
        features, _ = env.reset(seed=seed)
        policy.reset()
        while env.unwrapped.running:
            action = policy.network(features, policy.task.action_max)
            assert action == pytest.approx(policy(features[: len(policy.task.observe)]), abs=1e-5)
            features = env.step(action)[0]


@pytest.mark.parametrize(
    ("wrap", "action", "share"),
    [(lambda env: env, 2.5, 0.25), (lambda env: env, -40, -1),
     (lambda env: RescaleAction(env, np.float32(0), np.float32(1)), 0.25, -0.5)],
)  # fmt: skip
def test_a_past_action_is_a_share_of_the_largest(wrap, action, share):
    env = hil.WithMemory(wrap(short()), {"last": PastAction()})
    assert env.reset(seed=0)[0][-1] == 0
    assert env.step(np.array([action], np.float32))[0][-1] == share


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_copy_of_a_vector_environment_remembers_as_a_single_one(mode):
    def copy(steps, wrap=lambda env: env):
        return lambda: wrap(sim.BalanceEnv(max_episode_steps=steps, task="drive"))

    together = hil.WithMemory(SyncVectorEnv([copy(5), copy(7)], autoreset_mode=mode), EVERY_TERM)
    apart = SyncVectorEnv([copy(n, lambda env: hil.WithMemory(env, EVERY_TERM)) for n in (5, 7)], autoreset_mode=mode)
    assert together.observation_space == apart.observation_space
    assert np.array_equal(together.reset(seed=0)[0], apart.reset(seed=0)[0])
    for actions in np.random.default_rng(0).uniform(-0.1, 0.1, (20, 2, 2)).astype(np.float32):
        (features, _, terminated, truncated, info), expected = together.step(actions), apart.step(actions)
        assert np.array_equal(features, expected[0])
        for final, other in zip(info.get("final_obs", ()), expected[4].get("final_obs", ()), strict=True):
            assert np.array_equal(final, other)
        if mode == AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            assert np.array_equal(*(env.reset(options={"reset_mask": ended})[0] for env in (together, apart)))


def test_the_batched_simulation_forgets_when_a_copy_restarts():
    env = hil.WithMemory(gymnasium.make_vec("BalanceSim-v0", 3, max_episode_steps=2), {"last": PastAction()})
    env.reset(seed=0)
    assert [env.step(np.full((3, 1), 5.0))[0][0, -1] for _ in range(4)] == [0.5, 0.5, 0, 0.5]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasiums_checker_passes_and_can_make_it_again():
    env = hil.WithMemory(gymnasium.make("DriveSim-v0"), EVERY_TERM)
    check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).observation_space == env.observation_space


def test_other_units_inside_it_are_refused():
    halved = TransformAction(short(), lambda action: action / 2, gymnasium.spaces.Box(-1, 1, (1,)))
    for env, words in ((NormalizeObservation(short()), "first"), (halved, "first"),
                       (gymnasium.make("Pendulum-v1"), "this package's")):  # fmt: skip
        with pytest.raises(hil.InputError, match=words):
            hil.WithMemory(env, EVERY_TERM)
