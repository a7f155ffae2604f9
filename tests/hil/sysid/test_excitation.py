import numpy as np
import pytest

import hil
import sim
from hil.link.messages import Cause, Mode
from hil.mock.mismatch import worn
from hil.progress import no_progress
from hil.robot.causes import Fault
from hil.sysid.excitation import excite
from tests.helpers import Driver, connect
from tests.hil.sysid.robots import excited

REFERENCE, DRIVE = sim.load_profile("reference"), sim.load_task("drive")


def run(env, seconds=3):
    excite(env, seconds, np.random.default_rng(0), no_progress)


@pytest.mark.parametrize("name", ["reference", "tumbller"])
def test_it_turns_both_ways_within_the_travel_if_the_task_steers(name):
    robot, seen = sim.load_profile(name), []
    mock = hil.Mock(worn(robot, 1), seed=1)
    with connect(mock, robot, task="drive") as env:
        env.link.listeners.append(lambda _: seen.append((mock.world.turn_rate, mock.world.distance)))
        run(env, 15)
    rates, distances = np.transpose(seen)
    assert env.host_seconds == pytest.approx(15, abs=0.15)
    assert min(np.mean(rates > 0.5), np.mean(rates < -0.5)) > 0.1
    assert (mock.falls, distances.max() < robot.limits.travel_m) == (0, True)


def test_it_does_not_turn_otherwise():
    ticks = excited(hil.Mock(), REFERENCE, 5).ticks
    assert not ticks["steered"].any()
    assert np.abs(ticks["heading"]).max() < 0.2


def test_the_users_task_and_command_neither_disturb_it_nor_are_lost():
    own = DRIVE.changed(name="own", observe=("speed_command", "turn_command", "heading"), ends=lambda s: s.step > 2)
    paths = []
    for task, command in ((DRIVE, (0, 0)), (own, (0.3, -1))):
        mock = hil.Mock()
        with connect(mock, task=task) as env:
            env.set_command(*command)
            run(env)
            paths.append((*mock.world.pose, mock.world.heading))
            assert env.task is task
            observation = env.reset()[0]
    assert paths[0] == paths[1]
    assert observation[:2] == pytest.approx((0.3, -1))


def test_it_keeps_within_the_tasks_bounds():
    task = DRIVE.changed(bounds=sim.Bounds(turn_rad_s=1))
    ticks = excited(hil.Mock(), REFERENCE, 5, task).ticks
    assert 0.3 < np.abs(ticks["turn_rate"][ticks["mode"] == Mode.HOST]).max() <= 1


def test_a_pick_up_raises_its_cause_and_the_task_is_put_back():
    mock = hil.Mock()
    with connect(mock, task="drive") as env, env.job():
        Driver(env)
        mock.later(1.5, lambda: mock.inject("lift"))
        with pytest.raises(Fault) as raised:
            run(env, 10)
        assert (raised.value.cause, env.task) == (Cause.LIFT, DRIVE)
