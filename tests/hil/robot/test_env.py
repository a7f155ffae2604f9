import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_checker import check_env as check_env_sb3

import hil
import sim
from hil.learn import evaluate
from hil.link.messages import Cause, Mode
from hil.mock.judge import judge, true_episode
from hil.mock.mismatch import worn
from hil.robot.telemetry import reading_of
from sim.model.randomise import EXACT
from tests.helpers import ROBOTS, Driver, connect, mismatched


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("task", ["balance", "drive"])
def test_both_checkers_pass_on_the_mock(task):
    check_env(hil.RobotEnv("mock://", task=task), skip_render_check=True)  # with no spec, this demands determinism
    check_env(gymnasium.make(f"{task.title()}Robot-v0", port="mock://").unwrapped)
    check_env_sb3(hil.RobotEnv("mock://", task=task))


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_it_has_the_simulations_spaces_info_and_endings(task):
    ends = []
    for env in (sim.BalanceEnv(task=task), hil.RobotEnv("mock://", task=task)):
        _, first = env.reset(seed=0)
        while env.running:
            _, _, terminated, truncated, info = env.step(0.3 * env.action_space.high)
        types = {key: type(value) for key, value in info.items()}
        ends.append((env.observation_space, env.action_space, list(first), types, terminated, truncated, info["cause"]))
    assert ends[0] == ends[1]


def test_hardware_needs_a_profile():
    with pytest.raises(hil.InputError, match="which robot"):
        hil.RobotEnv("ttyUSB0")


@pytest.mark.parametrize("name", ROBOTS)
def test_a_simulation_trained_policy_completes_episodes_on_mismatched_robots(name, trained):
    for seed in range(5):
        mock, env = mismatched(name, seed)
        episode = true_episode(mock, env, trained(name))
        assert (episode.steps, episode.cause, mock.falls) == (500, Cause.NONE, 0)


def test_the_simulation_predicts_the_mock(trained):
    robot = sim.load_profile("reference")
    simulated = evaluate(trained(), robot, 300, spread=EXACT).mean_return
    assert judge(robot, trained(), robot, seed=0).mean_return == pytest.approx(simulated, rel=0.1)


@pytest.mark.parametrize("name", ROBOTS)
def test_wild_actions_end_in_take_overs_with_no_fall_and_no_human(name):
    rng = np.random.default_rng(0)
    for seed in range(3):
        mock, env = mismatched(name, seed)
        driver = Driver(env)
        for wild in [lambda _: rng.uniform(-10, 10, 1), lambda _: [10], lambda _: [-10]] * 4:
            driver.controller = wild
            assert driver.drive() in ("envelope", "speed", "tilt")
            assert driver.terminated
            driver.reset()
        assert (mock.falls, mock.hand.touches) == (0, 1)


def test_a_policy_that_cruises_off_is_stopped_within_the_travel():
    mock, env = mismatched()
    lqr, farthest = sim.lqr("reference"), []
    driver = Driver(env, lambda seen: lqr([-0.25, *seen[1:]]))
    env.link.listeners.append(lambda _: farthest.append(mock.world.pose[0]))
    assert driver.drive() == "travel"
    driver.reset()
    assert 0.7 < max(farthest) < 0.07 + env.robot.limits.travel_m


@pytest.mark.parametrize("learner", [PPO, SAC])
def test_unmodified_learners_run_with_pauses(learner):
    mock, env = mismatched()
    model = learner("MlpPolicy", sim.SurvivalBonus(env), seed=0, **({"n_steps": 64} if learner is PPO else {}))
    update = model.train
    model.train = lambda *arguments, **more: (
        update(*arguments, **more),
        mock.advance(0.5 if learner is PPO else 0.025),
    )
    model.learn(256)
    assert (model.num_timesteps, mock.falls, mock.hand.touches) == (256, 0, 1)


def test_the_first_step_is_never_late():
    mock, env = mismatched()
    driver = Driver(env)
    mock.advance(3)
    assert driver.drive(1) == ""
    assert (driver.info["ticks"], driver.info["driver"]) == (1, "host")


def test_a_slow_step_reports_its_ticks():
    mock, env = mismatched()
    driver = Driver(env)
    driver.drive(10)
    mock.advance(0.022)
    assert driver.drive(1) == ""
    assert (driver.info["ticks"], driver.info["driver"]) == (2, "host")


def test_reset_asks_for_help_only_when_down_and_gives_up_in_time():
    said = []
    env = connect(hil.Mock(), say=said.append)
    env.reset()
    env.reset()
    assert said == ["The robot is down. Stand it up and hold it still.", "Let go."]

    mock = hil.Mock(listens=False, pose="back")
    with pytest.raises(hil.RobotError, match="not upright and still within 5 s"):
        connect(mock, stand_up_s=5).reset()
    assert mock.time < 6


@pytest.mark.parametrize(("tremble", "late", "lean"), [(2, 0.3, 4), (1, 6, -3), (0.3, 0, 5)])
@pytest.mark.parametrize("name", ["reference", "tumbller"])
def test_a_rough_start_is_borne_and_the_balance_point_learned(name, tremble, late, lean):
    truth = worn(sim.load_profile(name), 6)  # its IMU is 3.9 degrees off
    mock = hil.Mock(truth, tremble_deg=tremble, let_go_s=late, lean_deg=lean)
    observation, _ = connect(mock, name).reset()
    assert (mock.falls, mock.hand.touches, mock.world.standing) == (0, 1, True)
    assert observation[2] == pytest.approx(mock.world.pose[2], abs=np.radians(1.5))


def test_the_heading_is_kept_with_unequal_motors():
    mock, env = mismatched()
    mock.world.set_strengths([0.8, 1.1])
    driver = Driver(env)
    for _ in range(3):
        driver.reset(goal=0.3).drive(200)
        assert abs(mock.world.heading) < 0.15


def test_stop_cuts_the_motors_at_once():
    mock, env = mismatched()
    Driver(env).drive(5)
    begun_us = mock.time_us
    env.stop()
    assert not mock.world.motors_on
    assert mock.time_us - begun_us <= 20_000
    assert env.link.telemetry.mode == Mode.OFF


def test_with_one_channel_the_user_recentres_before_drift_uses_up_its_allowance():
    mock, env = mismatched("tumbller")
    driver = Driver(env)
    start = mock.world.pose[0] - reading_of(env.link.telemetry).x
    while mock.hand.touches == 1:
        driver.drive()
        assert abs(mock.world.pose[0] - reading_of(env.link.telemetry).x - start) < 0.2
        driver.reset()
    assert 120 < mock.time < 600
    assert (driver.drive(), mock.falls) == ("", 0)
