import pytest

import hil
import sim
from hil.link.connection import Connection
from hil.setup.bench import Bench
from hil.setup.doctor import check_battery
from tests.helpers import quiet


def checked(pack_v, profile_v):
    robot = sim.load_profile("reference")
    mock = hil.Mock(robot.changed({"battery.nominal_v": pack_v}))
    link = Connection(mock.port(), robot.changed({"battery.nominal_v": profile_v}))
    link.start()
    return check_battery(Bench(link, quiet))


@pytest.mark.parametrize(
    ("pack_v", "profile_v", "right_v"), [(7.4, 11.1, 7.4), (8.4, 11.1, 7.4), (12.6, 7.4, 11.1), (16.0, 11.1, 14.8)]
)
def test_a_pack_with_another_number_of_cells_names_the_nominal_voltage(pack_v, profile_v, right_v):
    check = checked(pack_v, profile_v)
    assert (check.ok, f"set battery.nominal_v to {right_v}." in check.words) == (False, True)
    assert "Leave battery.divider alone" in check.words
    assert checked(pack_v, right_v).ok


def test_a_pack_that_is_merely_low_is_to_be_charged():
    check = checked(9.6, 11.1)
    assert (check.ok, "Charge" in check.words, "cells" in check.words) == (False, True, False)
