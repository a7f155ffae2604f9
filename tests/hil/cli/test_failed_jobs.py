"""A job that fails says so, and no job replaces a file that it should not."""

from dataclasses import replace
from pathlib import Path

import pytest

import hil
import sim
from hil.cli import main
from hil.learn import evaluate
from hil.policy.network import Network
from sim.model.profile_file import save_profile


def test_training_that_ends_without_balance_fails_and_deploy_refuses_its_policy(policy_file, capsys):
    good = Path(policy_file).read_bytes()
    assert main(["train", "--from-scratch", "--steps=0"]) == 1
    assert "does not balance" in capsys.readouterr().err
    assert Path(policy_file).read_bytes() == good
    assert main(["deploy", "policy.failed.npz", "--port=mock://", "--yes"]) == 2
    assert "does not balance" in capsys.readouterr().err


def test_a_policy_that_balances_only_sometimes_is_not_deployed(trained):
    network = trained().network
    *hidden, last = network.layers
    lopsided = (Network([*hidden, replace(last, biases=last.biases + push / 40)], network.linear) for push in range(50))
    candidates = map(trained().with_network, lopsided)
    next(one for one in candidates if evaluate(one, "reference", 100).survival < 0.6).save("poor.npz")
    assert evaluate(hil.Policy.load("poor.npz"), "reference").survival > 0.2
    assert main(["deploy", "poor.npz", "--port=mock://", "--yes"]) == 2


@pytest.mark.parametrize("command", ["train", "finetune policy.npz --port=mock://"])
def test_a_policy_is_not_written_over_a_profile(command, policy_file, capsys):
    save_profile(sim.load_profile("reference"), "robot.toml")
    assert main([*command.split(), "--out=robot.toml"]) == 2
    assert "robot.toml exists and is not a policy" in capsys.readouterr().err
    assert sim.load_profile("robot.toml").name == "reference"
    assert not Path("runs").exists()


def test_a_picture_replaces_only_a_picture():
    assert main(["run", "lqr", "--port=mock://", "--seconds=1"]) == 0
    Path("notes.svg").write_text("My notes")
    assert [main(["plot", f"--out={name}.svg"]) for name in ("notes", "new", "new")] == [2, 0, 0]
    assert Path("notes.svg").read_text() == "My notes"
