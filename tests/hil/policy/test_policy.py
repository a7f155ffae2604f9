import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv

import hil
import sim
from tests.hil.policy.policies import episode, observations, random_policy


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_each_row_of_a_batch_has_its_own_memory(task):
    policy, batches = random_policy(task), observations(task, (30, 3))
    alone = np.stack([episode(policy, batches[:, row]) for row in range(3)], 1)
    assert episode(policy, batches) == pytest.approx(alone, abs=1e-4)
    assert policy(batches[-1]) != pytest.approx(alone[-1], abs=1e-3)


def test_reset_with_a_mask_makes_only_those_rows_forget():
    policy, batches = random_policy(), observations(shape=(20, 2))
    whole, second_half = episode(policy, batches[:, 0])[10:], episode(policy, batches[10:, 1])
    episode(policy, batches[:10])
    policy.reset([False, True])
    found = np.array([policy(batch) for batch in batches[10:]])
    assert found == pytest.approx(np.stack([whole, second_half], 1), abs=1e-4)


def test_predict_goes_on_from_the_state_that_it_is_given():
    policy, seen = random_policy(), observations()
    expected, state = episode(policy, seen), None
    policy.reset()
    for observation, action in zip(seen, expected, strict=True):
        found, state = policy.predict(observation, state)
        policy(-observation)
        assert np.array_equal(found, action)
    with pytest.raises(hil.InputError, match="state"):
        policy.predict(seen[0], (np.zeros((1, 2)),))


def test_evaluate_policy_of_sb3_resets_each_copys_memory():
    def copy(steps):
        return sim.BalanceEnv(max_episode_steps=steps)

    policy, expected = random_policy(), []
    for seed, env in enumerate([copy(6), copy(9)]):
        for number in range(3):
            (observation, _), total = env.reset(seed=None if number else seed), 0.0
            policy.reset()
            while env.running:
                observation, reward, *_ = env.step(policy(observation))
                total += reward
            expected.append(total)
    copies = DummyVecEnv([lambda: copy(6), lambda: copy(9)])
    copies.seed(0)
    returns, _ = evaluate_policy(policy, copies, 6, return_episode_rewards=True, warn=False)
    assert sorted(returns) == pytest.approx(sorted(expected), abs=1e-4)


def test_an_action_is_the_callers_to_keep_and_an_observation_is_not_changed():
    policy, seen = random_policy(), observations()
    expected = episode(policy, seen)
    policy.reset()
    policy(seen[0])[:] = 7
    assert np.array_equal(policy(seen[1].tolist()), expected[1])
    assert np.array_equal(seen, observations())


def test_an_observation_of_another_task_is_refused():
    with pytest.raises(hil.InputError, match=r"task=policy\.task"):
        random_policy()(observations("drive")[0])


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_a_regulator_becomes_a_policy(task):
    regulator, seen = sim.lqr("reference", task=task), observations(task)
    assert hil.Policy.from_lqr(regulator)(seen) == pytest.approx(regulator(seen), abs=1e-4)


def test_fitted_values_apply_until_the_user_changes_them():
    own, plain = sim.load_profile("reference"), random_policy(terms={})
    fitted = own.changed({"calibration.dead_band": 0.2, "motor.stall_torque_nm": 0.25})
    policy = hil.Policy(plain.network, fitted, fitted_from=own)
    assert policy.profile_for(own) == fitted
    changes = {"calibration.dead_band": 0.1, "calibration.motor_signs": (-1, -1), "pins.standby": "A1"}
    assert policy.profile_for(own.changed(changes)) == fitted.changed(changes)
    assert plain.profile_for(own.changed(changes)) == own.changed(changes)
