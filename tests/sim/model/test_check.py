import json

import pytest

import hil
import sim
from hil.cli import main
from hil.learn import train
from hil.mock.mismatch import off_by, worn
from hil.policy.fixed_point import block_of
from hil.robot.env import RobotEnv  # now, since a first import within `unchecked` would keep its stand-in
from sim.model.check import check, require_fit
from sim.model.profile_file import BUILT_IN, save_profile, save_template, update_profile
from tests.field import outing, plausible_robot, unchecked
from tests.helpers import Driver, connect
from tests.hil.setup.robots import UNUSUAL, robot_named

KITS = [name for name in BUILT_IN if name != "cartpole"]
REFERENCE = sim.load_profile("reference")
SQUAT = {"body.com_height_m": 0.015, "body.inertia_kgm2": 2e-4, "motor.rotor_inertia_kgm2": 3e-5}


def refusals(robot):
    return [finding.name for finding in check(robot) if finding.refuses]


@pytest.mark.parametrize("name", KITS)
def test_a_kit_has_no_finding_and_is_accepted_worn_or_fitted(name):
    kit = sim.load_profile(name)
    assert check(kit) == []
    for seed in range(50):
        assert refusals(worn(kit, seed)) == refusals(off_by(kit, 0.5, seed)) == []


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_robots_are_accepted(name):
    assert refusals(robot_named(name)) == []


def test_plausible_robots_are_accepted():
    assert sum(not refusals(plausible_robot(seed)) for seed in range(300)) >= 0.97 * 300


@pytest.mark.parametrize("name", KITS)
@pytest.mark.parametrize("estimated", [False, True])
def test_torque_in_kg_cm_is_refused_with_the_right_figure(name, estimated):
    torque = sim.load_profile(name).motor.stall_torque_nm
    save_template(name, "robot.toml") if estimated else save_profile(sim.load_profile(name), "robot.toml")
    update_profile("robot.toml", {"motor.stall_torque_nm": torque / 0.098})
    with pytest.raises(hil.InputError, match=f"motor.stall_torque_nm.*kg cm, write {torque:g}"):
        require_fit(sim.load_profile("robot.toml"))


@pytest.mark.parametrize(
    ("field", "value", "refuses", "words"),
    [
        ("motor.no_load_rpm", 2982, True, "write the wheel's, 140"),
        ("body.com_height_m", 0.5, True, "in metres"),
        ("body.inertia_kgm2", 2.5, True, "units"),
        ("motor.stall_torque_nm", 0.113, False, "not the rated"),
        ("wheels.radius_m", 0.065, False, "diameter, write 0.0325"),
        ("wheels.track_m", 0.05, False, "middle of one tyre"),
        ("calibration.edges_per_turn", 234, False, "pulses x 4"),
        ("calibration.edges_per_turn", 1874, False, "22 pulses"),
        ("motor.rotor_inertia_kgm2", 0.03, False, "units"),
        ("battery.nominal_v", 36, False, "labels"),
    ],
)
def test_a_slip_is_named_first(field, value, refuses, words):
    first = check(REFERENCE.changed({field: value}))[0]
    assert (first.field, first.refuses) == (field, refuses)
    assert words in first.words


@pytest.mark.parametrize(
    ("name", "within", "beyond"),
    [
        ("weak", {"body.mass_kg": 6, "body.inertia_kgm2": 0.015}, {"body.mass_kg": 19, "body.inertia_kgm2": 0.047}),
        ("slow", {"motor.no_load_rpm": 130}, {"motor.no_load_rpm": 50}),
        ("friction", {"motor.friction_nm": 0.07}, {"motor.friction_nm": 0.35, "motor.stall_torque_nm": 1.0}),
    ],
)
def test_robots_stand_within_a_limit_and_fail_beyond_it(name, within, beyond):
    for changes, expected in ((within, []), (beyond, [name])):
        robot = REFERENCE.changed(changes)
        with unchecked():
            stood = [outing(robot, seed, seconds=1, wild=4, share=0.1).stage == "done" for seed in range(2)]
        assert (refusals(robot), all(stood)) == (expected, not expected)


@pytest.mark.parametrize(("delay_ms", "expected"), [(10, []), (40, ["delay"])])
def test_a_delay_that_ends_the_regulators_episodes_is_refused(delay_ms, expected):
    robot = REFERENCE.changed(SQUAT | {"link.delay_ms": delay_ms})
    assert refusals(robot) == expected
    with unchecked():
        assert bool(Driver(connect(hil.Mock(robot))).drive()) == bool(expected)


def test_backlash_counts_against_the_falling_time():
    loose = {"motor.backlash_deg": 10, "wheels.radius_m": 0.055}
    assert refusals(REFERENCE.changed(loose)) == []
    assert refusals(REFERENCE.changed(loose | SQUAT)) == ["backlash"]


@pytest.mark.parametrize(("torque", "status"), [(0.34, 0), (0.113, 0), (3.4, 1)])
def test_the_command_fails_only_for_a_refusal(torque, status, capsys):
    save_profile(REFERENCE.changed({"motor.stall_torque_nm": torque}), "robot.toml")
    assert main(["check", "--json"]) == status
    result = json.loads(capsys.readouterr().out)
    assert result["ok"] == (not status)
    assert {finding["field"] for finding in result["findings"]} == (
        set() if torque == 0.34 else {"motor.stall_torque_nm"}
    )


def test_a_refused_profile_is_not_trained_deployed_or_let_go(trained):
    slip, mock = REFERENCE.changed({"motor.stall_torque_nm": 3.4}), hil.Mock()
    for job in (lambda: train(slip), lambda: block_of(trained(), slip), lambda: connect(mock, slip)):
        with pytest.raises(hil.InputError, match="kg cm"):
            job()
    env = connect(mock)
    env.configure(slip)
    with pytest.raises(hil.InputError, match="kg cm"):
        env.reset()
    assert not mock.world.motors_on


def test_a_doubtful_figure_is_named_before_the_robot_is_let_go():
    RobotEnv(hil.Mock().port(), REFERENCE.changed({"motor.stall_torque_nm": 0.113}), say=(said := []).append)
    assert "motor.stall_torque_nm" in said[0]


@pytest.mark.parametrize(("inertia", "refused"), [(3.5, [True]), (3.5e-5, [True]), (0.02, [False]), (3.5e-3, [])])
def test_a_turning_inertia_in_other_units_is_named(inertia, refused):
    robot = sim.load_profile("reference").changed({"body.yaw_inertia_kgm2": inertia})
    assert [finding.refuses for finding in check(robot) if finding.field == "body.yaw_inertia_kgm2"] == refused
