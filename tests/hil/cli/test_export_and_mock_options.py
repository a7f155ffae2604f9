import subprocess
import sys

import mujoco
import numpy as np
import onnxruntime
import pytest

import hil
import sim
from hil.cli import main
from hil.cli.commands import mock as mock_command
from hil.mock.conditions import Conditions
from sim.model.motors import Drive
from sim.model.profile_file import save_profile
from tests.helpers import ROOT
from tests.hil.policy.policies import episode, observations, random_policy
from tests.hil.setup.robots import robot_named


def exported(robot):
    save_profile(robot, "robot.toml")
    assert main(["export"]) == 0
    model = mujoco.MjModel.from_xml_path("robot.xml")
    return model, mujoco.MjData(model)


@pytest.mark.parametrize("name", ["reference", "tumbller", "light", "heavy"])
def test_the_exported_model_has_the_profiles_mass_and_its_regulator_balances_it(name):
    robot = robot_named(name)
    model, data = exported(robot)
    mujoco.mj_forward(model, data)
    assert model.body("body").subtreemass[0] == pytest.approx(robot.body.mass_kg, rel=1e-4)
    centre = data.body("body").subtree_com - data.body("body").xpos
    assert centre == pytest.approx([0, 0, robot.body.com_height_m], abs=1e-5)

    regulator, drive, tilts = sim.lqr(robot), Drive.of(robot), []
    lean = min(0.08, 0.4 / robot.body.mass_kg)  # within what the regulator's 10 N can right
    data.qpos[3:7] = np.cos(lean / 2), 0, np.sin(lean / 2), 0
    for _ in range(250):
        tilts.append(2 * np.arctan2(data.qpos[5], data.qpos[3]))
        speed, rate = data.qvel[0], data.qvel[4]
        force = regulator([data.qpos[0], speed, tilts[-1], rate])[0]
        data.ctrl = (force + drive.back_emf * (speed - drive.radius * rate)) / drive.force_per_volt
        mujoco.mj_step(model, data, round(robot.dt / model.opt.timestep))
    assert np.abs(tilts[125:]).max() < tilts[0]
    assert abs(data.qpos[0]) < 0.2


def test_a_hostile_name_stays_text():
    name = "é\"'><include file='x'/>&--"
    model, _ = exported(sim.load_profile("reference").model_copy(update={"name": name + "\x01"}))
    assert model.names.split(b"\0")[0].decode() == name


def test_the_cart_pole_is_not_exported(tmp_path):
    assert main(["export", "--robot=cartpole"]) == 2
    assert list(tmp_path.iterdir()) == []


def test_a_policy_is_exported_to_onnx():
    random_policy("drive").save("mine.npz")
    assert main(["export", "mine.npz"]) == 0
    policies, seen = (hil.Policy.from_onnx("policy.onnx"), hil.Policy.load("mine.npz")), observations("drive")
    assert np.array_equal(*(episode(policy, seen) for policy in policies))


def test_the_regulator_is_exported_to_onnx():
    assert main(["export", "lqr", "--robot=balbot", "--out=lqr.ONNX"]) == 0
    inputs = {"observation": observations(), "state": np.zeros((60, 2), np.float32)}
    forces, _ = onnxruntime.InferenceSession("lqr.ONNX").run(None, inputs)
    assert forces == pytest.approx(sim.lqr("balbot")(observations()), abs=1e-4)


@pytest.mark.parametrize("arguments", [["--out=robot.onnx"], ["lqr", "--out=policy.xml"], ["missing.npz"]], ids=str)
def test_a_suffix_that_does_not_fit_or_a_missing_policy_is_refused(arguments, tmp_path):
    assert main(["export", *arguments]) == 2
    assert list(tmp_path.iterdir()) == []


def test_every_condition_is_an_option_of_the_mock(monkeypatch):
    mocks = []

    def stop(mock):
        mocks.append(mock)
        raise KeyboardInterrupt

    monkeypatch.setattr(mock_command, "Pty", stop)
    others = {"carpet": True, "listens": False, "pose": "air", "slope_deg": -3}
    numbers = {name: field.metadata[1].le for name, field in Conditions.model_fields.items() if name not in others}
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in numbers.items()]
    main(["mock", "--carpet", "--no-listens", "--pose", "air", "--slope-deg", "-3", *arguments])
    assert mocks[0].world.conditions.model_dump() == numbers | others


@pytest.mark.parametrize("option", ["--slope-deg=40", "--grip=nan", "--pose=side", "--ridge-mm=tall"])
def test_a_bad_condition_is_named(option, capsys):
    assert main(["mock", option]) == 2
    assert repr(option[2:].partition("=")[0].replace("-", "_")) in capsys.readouterr().err


def test_the_parser_imports_nothing_slow():
    code = "import sys, hil.cli; hil.cli.parser(); print({'numba', 'mujoco', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).strip() == "set()"
