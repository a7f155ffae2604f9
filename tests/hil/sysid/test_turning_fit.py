from dataclasses import replace

import numpy as np
import pytest

import hil
import sim
from hil.cli import main
from hil.mock.mismatch import off_by
from hil.sysid.fit_file import save_fit
from hil.sysid.identification import identify
from hil.sysid.prediction import VOLTS, WARM_UP, Segments, X
from sim.model.profile_file import save_profile, save_template
from tests.helpers import Driver, connect
from tests.hil.sysid.robots import IMBALANCES, TURNING, excited, lopsided, turning_errors

REFERENCE = sim.load_profile("reference")
TRUTH = lopsided(off_by(REFERENCE, 0.2, 0), 0)
CLOSE = (0.02, 0.015, 0.1, 0.2)  # in the order of TURNING


@pytest.fixture(scope="module")
def steered(tmp_path_factory):
    return excited(hil.Mock(TRUTH), REFERENCE, 15, "drive", folder=tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    return excited(hil.Mock(TRUTH), REFERENCE, 15, folder=tmp_path_factory.mktemp("runs"))


def test_each_motor_and_the_turning_inertia_are_found(steered):
    fit = identify(steered)
    assert (turning_errors(fit.robot, TRUTH) < CLOSE).all()
    assert fit.errors["heading_rad"]["fitted"] < 0.5 * fit.errors["heading_rad"]["profile"]


def test_they_are_found_with_one_encoder_channel():
    robot = sim.load_profile("tumbller")
    truth = lopsided(off_by(robot, 0.2, 1), 1)
    fit = identify(excited(hil.Mock(truth, seed=1), robot, 15, "drive"))
    assert (turning_errors(fit.robot, truth) < CLOSE).all()


def test_they_are_found_when_most_of_the_data_do_not_steer(steered, straight):
    assert (turning_errors(identify([straight, straight, steered]).robot, TRUTH) < CLOSE).all()


def test_data_that_never_steer_leave_them_as_they_were(straight):
    for profile in (REFERENCE, lopsided(REFERENCE, 5)):
        fit = identify(straight, profile)
        assert fit.improved
        assert [fit.robot.values()[name] for name in TURNING] == [profile.values()[name] for name in TURNING]
        assert list(fit.errors) == ["position_m", "tilt_rad"]


def test_steered_data_that_hardly_turn_claim_nothing_false():
    with connect(hil.Mock(TRUTH), REFERENCE, task="drive", record="runs") as env:
        env.set_command(0, 0)
        Driver(env).drive()
    statuses = {one.name: one for one in identify(env.recorder.folder).findings}
    assert statuses["motor.speed_imbalance"].status != "determined"
    for name, close in zip(IMBALANCES, CLOSE, strict=False):
        if statuses[name].status == "determined":
            assert statuses[name].after == pytest.approx(TRUTH.values()[name], abs=2 * close)


def test_the_distance_rolled_is_recovered_while_turning_far_from_home(steered):
    """An arc at 0.2 m/s and 2 rad/s, about a centre half a metre from home."""
    ticks = steered.ticks[steered.ticks["steered"] != 0][:100].copy()
    ticks["time_s"] = np.arange(100) * REFERENCE.dt
    ticks["heading"] = heading = 2 * ticks["time_s"]
    offset = 0.5 * np.exp(-1j * heading) - 0.1j
    ticks["x"], ticks["y"] = offset.real, offset.imag
    rows = Segments.of([replace(steered, ticks=ticks)]).rows
    assert len(rows) > 20
    assert rows[:, -1, X] - rows[:, WARM_UP, X] == pytest.approx(0.2 * 0.2, abs=1e-4)


def test_no_segment_holds_a_tick_in_which_the_firmware_took_the_steering(steered):
    ticks = steered.ticks.copy()
    ticks["steered"][::20], ticks["battery_v"][::20] = 0, 99
    segments = Segments.of([replace(steered, ticks=ticks)])
    assert len(segments) > 20
    assert 99 not in segments.rows[..., VOLTS]


def test_the_command_shows_the_heading_and_writes_the_fit_into_a_template(steered, capsys):
    save_template("reference", "robot.toml")
    assert main(["identify", str(steered.folder), "--out", "robot.toml"]) == 0
    assert "heading, degrees" in capsys.readouterr().out
    assert (turning_errors(sim.load_profile("robot.toml"), TRUTH) < CLOSE).all()


def test_a_turning_inertia_that_is_left_to_its_estimate_replaces_the_one_in_the_file(straight, tmp_path):
    save_profile(REFERENCE.changed({"body.yaw_inertia_kgm2": 0.02}), out := tmp_path / "robot.toml")
    save_fit(identify(straight), out)
    assert sim.load_profile(out).yaw_inertia == pytest.approx(REFERENCE.yaw_inertia)
