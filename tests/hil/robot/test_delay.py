import re

import pytest

import hil
import sim
from hil.learn import finetune, running
from hil.link.messages import Cause
from tests.helpers import Driver, connect, quiet


def delayed(delay_ms):
    mock = hil.Mock()
    env = connect(mock)
    env.reset()
    mock.cable.delay_us = 1000 * delay_ms
    return mock, env


@pytest.mark.parametrize("delay_ms", [50, 150])
def test_a_slow_link_ends_a_run_within_seconds_and_its_delay_is_named(delay_ms):
    mock, env = delayed(delay_ms)
    begun = mock.time
    (episode,) = running.run(env, sim.lqr("reference"), quiet, seconds=30)
    named = re.match(r"link: The delay .* is (\d+) ms", episode.words)
    assert episode.cause == Cause.LINK
    assert int(named[1]) == pytest.approx(delay_ms, abs=5)
    assert (mock.time - begun < 5, mock.falls) == (True, 0)


def test_a_learner_is_stopped_at_its_next_reset_until_the_link_is_mended():
    mock, env = delayed(50)
    driver = Driver(env)
    assert driver.drive() == "link"
    with pytest.raises(hil.LinkError, match="delay"):
        env.reset()
    mock.cable.delay_us = 2000
    assert driver.reset().drive(20) == ""


def test_fine_tuning_names_the_delay_too(trained):
    with pytest.raises(hil.RobotError, match=r"^link: The delay"):
        finetune(trained(), delayed(50)[1])


def test_a_slow_program_on_a_quick_link_is_still_late():
    mock, env = delayed(10)
    driver = Driver(env)
    driver.drive(5)
    mock.advance(0.2)
    assert driver.drive() == "late"
