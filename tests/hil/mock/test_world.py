import math

import numpy as np
import pytest

import hil
import sim
from hil.mock.conditions import Conditions
from hil.robot.telemetry import reading_of
from sim.model.dynamics import rk4
from sim.model.plant import pendulum_of
from tests.helpers import Driver, connect

REFERENCE = sim.load_profile("reference")
CALM = {"pose": "upright", "let_go_s": 0.2, "vibration_g": 0.02, "floor_grip": 0.9, "accel_offset_g": 0}


def mean_duty(state):
    seen = reading_of(state)
    return (seen.duty_left + seen.duty_right) / 2


def standing(seconds, **conditions):
    """The mock, and its mean true tilt and duty while it holds."""
    mock, seen = hil.Mock(**CALM | conditions), []
    env = connect(mock)
    env.reset()
    env.link.listeners.append(lambda state: seen.append((mock.world.pose[2], mean_duty(state))))
    env.watch(seconds)
    assert (mock.falls, mock.world.motors_on) == (0, True)
    return mock, *np.mean(seen, axis=0)


def test_it_topples_as_the_simulations_equations_say():
    robot = REFERENCE.changed({"motor.friction_nm": 0, "motor.backlash_deg": 0, "wheels.rolling_resistance": 0})
    mock = hil.Mock(robot, pose="upright", lean_deg=10, tremble_deg=0)
    mock.hand.let_go()
    state = mock.world.pose
    mock.advance(0.15)
    for _ in range(150):
        state, _ = rk4(pendulum_of(robot), None, state, (0.0, 0.0), 0.0, 0.0, 0.0, 0.001)
    assert mock.world.pose[2:] == pytest.approx(state[2:], rel=0.03)


def test_one_seed_gives_one_run():
    def run(seed):
        mock = hil.Mock(seed=seed)
        Driver(connect(mock)).drive(50)
        return mock.time, mock.world.pose

    assert run(1) == run(1) != run(2)


def test_the_ordinary_variety_comes_from_the_seed():
    drawn = [Conditions().drawn(REFERENCE, seed, seed) for seed in range(100)]
    assert {one.pose for one in drawn} == {"back", "front", "upright", "air"}
    for name, low, high in (
        ("grip", 0.1, 0.9),
        ("let_go_s", 0.05, 2),
        ("floor_grip", 0.4, 1),
        ("vibration_g", 0.03, 0.12),
    ):
        values = [getattr(one, name) for one in drawn]
        assert min(values) < low < high < max(values)


def test_on_a_slope_it_leans_uphill_by_what_statics_demand():
    _, tilt, duty = standing(10, slope_deg=5)
    assert math.sin(tilt) == pytest.approx(0.0325 / 0.05 * math.sin(math.radians(5)), abs=0.012)
    assert duty > 5


def test_it_leans_against_a_cable():
    assert math.sin(standing(10, cable_n=0.2)[1]) == pytest.approx(0.2 * (0.16 + 0.0325) / (9.81 * 0.05), abs=0.015)


def test_a_payload_adds_its_mass_on_top():
    world = standing(2, payload_kg=0.3)[0].world
    assert world.model.body("body").subtreemass[0] == pytest.approx(1.3)
    assert world.data.body("body").subtree_com[2] == pytest.approx(0.0325 + (0.05 + 0.3 * 0.16) / 1.3, abs=0.002)


def test_a_ridge_lifts_the_wheels_and_carpet_takes_more_duty():
    def cruise(**conditions):
        mock, seen = hil.Mock(**CALM | conditions), []
        lqr = sim.lqr(REFERENCE)
        driver = Driver(connect(mock), lambda seen: lqr([-0.2, *seen[1:]]))
        driver.env.link.listeners.append(
            lambda state: seen.append((mock.world.data.qpos[2], mean_duty(state), reading_of(state).x_dot))
        )
        driver.drive(150)
        heights, duties, speeds = np.transpose(seen)
        return np.ptp(heights), duties[75:].mean() / speeds[75:].mean()

    (flat, hard), (over_ridge, _), (_, soft) = cruise(), cruise(ridge_mm=2), cruise(carpet=True)
    assert (flat < 0.001 < over_ridge, soft > 1.05 * hard) == (True, True)


def test_hold_follows_an_imu_that_slips():
    points = []
    for slip in (0, 6):
        env = connect(hil.Mock(**CALM, imu_slip_deg=slip))
        env.reset()
        env.watch(30)
        points.append(math.degrees(reading_of(env.link.telemetry).balance_point))
    assert points[1] - points[0] == pytest.approx(3, abs=0.7)


def test_the_url_takes_the_same_names():
    conditions = hil.RobotEnv("mock://?slope_deg=3&carpet=1&pose=front").link.port.lock_step.mock.world.conditions
    assert (conditions.slope_deg, conditions.carpet, conditions.pose) == (3, True, "front")
    for wrong in ({"slope": 3}, {"slope_deg": 80}, {"grip": math.nan}):
        with pytest.raises(hil.InputError, match=next(iter(wrong))):
            hil.Mock(**wrong)
