"""The simulation's turns, beside those of MuJoCo, which shares none of its equations."""

import pytest

from tests.helpers import ROBOTS
from tests.hil.mock.turns import Gaps, kit, with_commands, with_duties


@pytest.mark.parametrize("name", ROBOTS)
def test_the_same_duties_give_the_same_turns(name):
    ours, mocks = with_duties(kit(name))
    gaps = Gaps.of(ours, mocks)
    assert abs(mocks.steady_rates).max() > 2
    assert gaps.turn_rad_s < 0.03
    assert gaps.rise_s < 0.05 * mocks.rise_s
    assert gaps.path_m < 0.03


@pytest.mark.parametrize("name", ROBOTS)
def test_the_same_commands_give_the_same_turns(name):
    """The mock's gyro may be 3% off in scale, which at 3 rad/s is most of what is allowed here."""
    gaps = Gaps.of(*with_commands(kit(name), seed=0))
    assert gaps.turn_rad_s < 0.12
    assert gaps.rise_s < 0.01
    assert gaps.path_m < 0.15
