import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.wrappers import RescaleAction
from stable_baselines3 import A2C, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import hil
import sim
from hil.learn.sb3 import ppo_from
from hil.recording.reader import Recording
from tests.helpers import ROOT

OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (300, 4)).astype(np.float32)


def livelier(model):
    """Fresh actors give almost no force, which would match anything."""
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.add_(0.15 * torch.randn_like(parameter))
    return model


@pytest.mark.parametrize("learner", [PPO, A2C, SAC, TD3])
@pytest.mark.parametrize("bound", [10, 1])
def test_a_converted_model_acts_as_the_original(learner, bound):
    env = RescaleAction(sim.BalanceEnv(), np.float32(-bound), np.float32(bound))
    model = livelier(learner("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [24, 12]}))
    expected = model.predict(OBSERVATIONS, deterministic=True)[0] * 10 / bound
    policy = hil.Policy.from_sb3(model, "reference")
    assert expected.std() > 0.05
    assert policy(OBSERVATIONS) == pytest.approx(expected, abs=1e-3)
    assert policy(OBSERVATIONS[7]) == pytest.approx(expected[7], abs=1e-3)

    continued = ppo_from(policy, RescaleAction(env, np.float32(-1), np.float32(1)), np.ones(4), 0.1)
    assert continued.predict(OBSERVATIONS, deterministic=True)[0] * 10 == pytest.approx(expected, abs=1e-3)


def test_vec_normalize_is_folded_in():
    env = VecNormalize(DummyVecEnv([sim.BalanceEnv]), clip_obs=1e6)
    model = livelier(PPO("MlpPolicy", env, n_steps=64, seed=0).learn(64))
    expected = model.predict(env.normalize_obs(OBSERVATIONS / 10), deterministic=True)[0]
    assert hil.Policy.from_sb3(model)(OBSERVATIONS / 10) == pytest.approx(expected, abs=1e-3)


def test_the_robot_is_that_of_the_models_environment_or_must_be_given():
    model = PPO("MlpPolicy", sim.SurvivalBonus(sim.BalanceEnv("balbot")))
    assert hil.Policy.from_sb3(model).robot.name == "balbot"
    model.save("model.zip")
    with pytest.raises(hil.InputError, match="which robot"):
        hil.Policy.from_sb3(PPO.load("model.zip"))


def test_a_saved_policy_is_the_same_policy(trained, policy_file):
    loaded = hil.Policy.load(policy_file)
    assert np.array_equal(loaded(OBSERVATIONS), trained()(OBSERVATIONS))
    assert loaded.robot == trained().robot


def test_files_of_format_1_still_open():
    folder = ROOT / "tests" / "fixtures" / "format_1"
    policy = hil.Policy.load(folder / "policy.npz")
    recording = Recording.load(folder)
    assert policy.fitted_from == recording.robot == sim.load_profile(folder / "profile.toml")
    driven = recording.ticks[recording.ticks["mode"] == 2]
    seen = np.column_stack([driven["x"] - driven["goal"], driven["x_dot"], driven["theta"], driven["theta_dot"]])
    assert len(driven) == 50
    assert policy(seen[:-1])[:, 0] == pytest.approx(driven["force"][1:], abs=0.02)


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def rewritten(path, **changes):
    data = io.BytesIO()
    np.savez_compressed(data, **(dict(np.load(path)) | changes))
    return data.getvalue()


def test_bad_files_get_one_clear_line_and_run_no_code(policy_file):
    good = Path(policy_file).read_bytes()
    description = str(np.load(policy_file)["description"])
    with zipfile.ZipFile(model := io.BytesIO(), "w") as archive:
        archive.writestr("policy.pth", pickle.dumps(Trap()))
    cases = [
        (b"", "not a policy"),
        (good[: len(good) // 2], "damaged"),
        (good[:500] + b"x" * 40 + good[540:], "damaged"),
        (pickle.dumps(Trap()), "not a policy"),
        (model.getvalue(), "from_sb3"),
        (rewritten(policy_file, weights_0=np.array([Trap()], object)), "damaged"),
        (rewritten(policy_file, weights_1=np.full((16, 16), np.nan, np.float32)), "not finite"),
        (rewritten(policy_file, weights_1=np.zeros((3, 3), np.float32)), "shapes"),
        (rewritten(policy_file, biases_1=np.float32(0)), "damaged"),
        (rewritten(policy_file, padding=np.zeros(50_000_000, np.uint8)), "unpacks"),
        (rewritten(policy_file, description=description.replace('"format":1', '"format":2', 1)), "Upgrade"),
        (rewritten(policy_file, description="[]"), "damaged"),
    ]
    for data, words in cases:
        Path("bad.npz").write_bytes(data)
        with pytest.raises(hil.InputError, match=rf"^bad\.npz[^\n]*{words}[^\n]*$"):
            hil.Policy.load("bad.npz")
    assert not Path("sprung").exists()


def test_fitted_values_apply_until_the_user_changes_them(trained):
    own = sim.load_profile("reference")
    fitted = own.changed({"calibration.dead_band": 0.2, "motor.stall_torque_nm": 0.25})
    policy = hil.Policy(trained().layers, fitted, own)
    assert policy.profile_for(own) == fitted
    changes = {"calibration.dead_band": 0.1, "calibration.motor_signs": (-1, -1), "pins.standby": "A1"}
    assert policy.profile_for(own.changed(changes)) == fitted.changed(changes)
    assert trained().profile_for(own.changed(changes)) == own.changed(changes)
