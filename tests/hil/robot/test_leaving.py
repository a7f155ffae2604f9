"""How long the robot holds once its host has gone."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import hil
import sim
from hil.robot.stand import ONE_CHANNEL_DRIFT_M_S
from tests.helpers import Driver, MotorWatch, connect

REFERENCE = sim.load_profile("reference")


def left_standing(robot=REFERENCE):
    mock, said = hil.Mock(robot), []
    env = connect(mock, say=said.append, record="runs")
    Driver(env).drive(30)
    return mock, env, said


def holds_for(mock, seconds):
    mock.advance(seconds - 1.5)
    assert (mock.world.motors_on, mock.falls) == (True, 0)
    mock.advance(1.6)
    return not mock.world.motors_on


def test_after_a_normal_exit_it_holds_for_ten_minutes():
    mock, env, said = left_standing()
    env.close()
    assert "holds for 10 minutes" in said[-1]
    assert holds_for(mock, 600)


@pytest.mark.parametrize("way_out", ["close", "forgotten", "exception", "nan"])
def test_every_way_out_leaves_it_holding_and_only_an_interrupted_host_keeps_the_time_out(way_out):
    mock, env, said = left_standing()
    folder, states = env.recorder.folder, env.link.states
    if way_out == "forgotten":
        del env
        gc.collect()
    elif way_out == "close":
        env.close()
    else:
        with pytest.raises((KeyboardInterrupt, hil.InputError)), env:
            env.step([np.nan if way_out == "nan" else 0])
            raise KeyboardInterrupt
    assert len((folder / "ticks.csv").read_text().splitlines()) >= states
    normal = way_out in ("close", "forgotten")
    assert ("10 minutes" if normal else "10 s") in said[-1]
    assert holds_for(mock, 10) != normal


@pytest.mark.parametrize(("ending", "words"), [("pass", "10 minutes"), ("1 / 0", "10 s")])
def test_a_script_that_never_closes_is_judged_by_how_it_ends(ending, words):
    script = f"import hil; env = hil.RobotEnv('mock://'); env.reset(); {ending}"
    assert f"holds for {words}" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


@pytest.mark.parametrize(("change", "seconds"), [({"pins.battery": None}, 10), ({"limits.host_timeout_s": 4}, 4)])
def test_the_time_out_stays_without_a_battery_pin_or_where_the_user_chose_it(change, seconds):
    mock, env, _ = left_standing(REFERENCE.changed(change))
    env.close()
    assert holds_for(mock, seconds)


def test_a_low_battery_or_a_pick_up_ends_the_wait():
    for fault, seconds in (("battery_low", 13), ("lift", 0.3)):
        mock, env, _ = left_standing()
        env.close()
        mock.advance(15)
        mock.inject(fault)
        mock.advance(seconds)
        assert not mock.world.motors_on


def test_one_channel_holds_only_until_it_is_due_for_recentring_whoever_joins_it():
    mock = hil.Mock("tumbller")
    watch = MotorWatch(mock)
    for _ in range(2):
        with connect(mock) as env:
            env.reset()
        mock.advance(20)
    due_s = int(0.2 / ONE_CHANNEL_DRIFT_M_S)  # the board counts whole seconds
    assert holds_for(mock, due_s - (mock.time - watch.on_at) + 0.8)


def test_the_next_host_takes_charge_and_brings_the_time_out_back():
    mock, env, _ = left_standing()
    env.close()
    mock.advance(15)
    driver = Driver(connect(mock))
    assert (driver.drive(50), mock.hand.touches) == ("", 1)
    mock.inject("host_silent")
    assert holds_for(mock, 10)


def test_a_host_with_other_wiring_is_refused_and_drops_nothing():
    mock, env, _ = left_standing()
    env.close()
    with pytest.raises(hil.RobotError, match="would drop it"):
        connect(mock, REFERENCE.changed({"calibration.motor_signs": (1, 1)}))
    mock.advance(15)
    assert (mock.world.motors_on, mock.falls) == (True, 0)
