import gymnasium
import numpy as np
import pytest

import hil
import sim

CART, SIM, ROBOT = "TwoWheeledInvertedPendulum-v0", "BalanceSim-v0", "BalanceRobot-v0"


def made(name, **settings):
    return gymnasium.make(name, **settings, **({"port": "mock://"} if name == ROBOT else {}))


def length(env, **options):
    controller, (observation, _) = sim.lqr(env.unwrapped.robot), env.reset(options=options)
    steps, over = 0, False
    while not over:
        observation, _, terminated, truncated, _ = env.step(controller(observation))
        steps, over = steps + 1, np.any(terminated | truncated)
    return steps


@pytest.mark.parametrize("limit", [7, 620])
@pytest.mark.parametrize("name", [CART, SIM, ROBOT])
def test_the_limit_given_to_make_is_obeyed(name, limit):
    with made(name, max_episode_steps=limit) as env:
        env.unwrapped.np_random = np.random.default_rng(0)
        assert (length(env), env.unwrapped.running) == (limit, False)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_the_limit_given_to_make_vec_is_obeyed(mode):
    env = gymnasium.make_vec(SIM, 2, mode, max_episode_steps=620)
    env.unwrapped.robot = sim.load_profile("reference")
    env.reset(seed=0)
    assert length(env) == 620


@pytest.mark.parametrize("make", [lambda: made(CART), lambda: made(SIM), lambda: gymnasium.make_vec(SIM, 3)])
def test_the_option_steps_sets_the_length_until_the_next_reset(make):
    env = make()
    env.reset(seed=0)
    assert [length(env, steps=9), length(env, steps=510), length(env)] == [9, 510, 500]


@pytest.mark.parametrize("env", [sim.BalanceEnv(), sim.BalanceVectorEnv(5)])
def test_the_option_goal_places_the_goal(env):
    env.reset(seed=0)
    for goal in (0.25, 0.0, -0.3):
        assert env.reset(options={"goal": goal, "settle_s": 1})[0][..., 0] == pytest.approx(-goal, abs=0.002)
    assert np.std([env.reset()[0][..., 0] for _ in range(20)]) > 0.1


@pytest.mark.parametrize(
    "options", [{"gaol": 0.1}, {"goal": 2}, {"goal": "far"}, {"goal": np.nan}, {"steps": 0}, {"steps": 2.5}], ids=str
)
def test_a_misspelt_or_impossible_option_is_refused_by_name(options):
    for env in (made(CART), made(SIM), made(ROBOT), gymnasium.make_vec(CART, 2), gymnasium.make_vec(SIM, 2)):
        with pytest.raises(hil.InputError, match=next(iter(options))):
            env.reset(options=options)
        env.close()
