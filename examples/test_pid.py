"""Testing your own controller against the mock, with faults injected. Run it with pytest."""

import pytest
from pid import episode

import hil


def test_it_reaches_the_goal_over_a_noisy_cable():
    with hil.RobotEnv("mock://?fault=noise:0.001&mismatch=0.1") as env:
        _, info = episode(env, seed=1)
    assert info["episode_step"] == 500
    assert abs(info["x"]) < 0.1


def test_a_blocked_wheel_stops_the_motors_and_is_named():
    mock = hil.Mock("reference", faults=["left_blocked@10"])  # ten seconds after power-on
    with hil.RobotEnv(mock.port(), "reference") as env:
        episode(env, seed=1)  # ends early: by the stall, or by a take-over just before it
        mock.advance(1)
        assert not mock.world.motors_on
        with pytest.raises(hil.RobotError, match="stall_left"):
            env.reset()
