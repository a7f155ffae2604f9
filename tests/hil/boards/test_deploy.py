import numpy as np
import pytest
from stable_baselines3 import PPO, SAC

import hil
import sim
from hil import connect as opening
from hil.boards.deploy import deploy, on_board_forces, remove
from hil.link import frames, messages
from hil.link.connection import Connection
from hil.link.messages import Activation, Flag, Mode, Prompt, Telemetry
from hil.mock.chip_board import CYCLES_PER_S
from hil.mock.judge import true_episode
from hil.mock.real_time import Pty
from hil.policy.fixed_point import REACH, block_of, inference_ms
from hil.policy.network import Layer
from tests.firmware.chip_checks import meters_from_now, timing
from tests.helpers import MotorWatch, chip_mock, command, connect, image_of

REFERENCE = sim.load_profile("reference")


def deployed(policy, mock=None):
    mock = mock or hil.Mock(policy.robot)
    mock.board.store(block_of(policy, policy.robot))
    mock.restart(0)
    return mock


def overheard(mock):
    """The newest state, read from the wire without sending a byte."""
    mock.cable.to_host.clear()
    mock.advance(0.05)
    heard = map(messages.unpack, frames.Decoder().feed(bytes(mock.cable.to_host)))
    return [message for message in heard if isinstance(message, Telemetry)][-1]


def stand_alone(mock):
    mock.hand.do(Prompt.LIE)
    mock.advance(3.5)
    mock.hand.do(Prompt.STAND)
    mock.advance(13)
    assert overheard(mock).flags & Flag.ON_BOARD
    return mock


def random_policy(widths, activation, seed=0):
    rng, sizes = np.random.default_rng(seed), [4, *widths, 1]
    kinds = [activation] * len(widths) + [Activation.LINEAR]
    layers = [
        Layer(rng.normal(0, inputs**-0.5, (outputs, inputs)), rng.normal(0, 0.2, outputs), kind)
        for inputs, outputs, kind in zip(sizes, sizes[1:], kinds, strict=False)
    ]
    return hil.Policy(layers, REFERENCE)


@pytest.mark.parametrize("widths", [(), (32,), (16, 16), (12, 8, 8)])
@pytest.mark.parametrize("activation", list(Activation))
def test_fixed_point_is_within_one_percent_of_the_host(widths, activation):
    policy = random_policy(widths, activation)
    link = Connection(deployed(policy).port(), REFERENCE)
    link.start()
    observations = np.random.default_rng(1).uniform(-0.7, 0.7, (200, 4)) * REACH
    assert on_board_forces(link, observations) == pytest.approx(policy(observations)[:, 0], abs=0.1)


def test_a_sac_actor_deploys_and_a_large_network_is_refused_with_its_sizes():
    small = hil.Policy.from_sb3(SAC("MlpPolicy", sim.BalanceEnv(), policy_kwargs={"net_arch": [16, 16]}, seed=0))
    assert deploy(small, "mock://", REFERENCE)["largest_error_n"] < 0.1
    with pytest.raises(hil.InputError, match=r"64, 64, 1 wide \(at most 32\).*bytes \(at most 4,096\)"):
        block_of(hil.Policy.from_sb3(PPO("MlpPolicy", sim.BalanceEnv())), REFERENCE)


def test_alone_it_outlasts_the_host_time_out_and_a_take_over(trained):
    mock = stand_alone(deployed(trained()))
    mock.inject("push:0.6")
    mock.advance(0.4)
    assert overheard(mock).mode == Mode.HOLD
    mock.advance(30)
    assert (bool(overheard(mock).flags & Flag.ON_BOARD), mock.falls) == (True, 0)


def test_it_starts_only_after_lying_down_and_never_in_the_first_3_s(trained):
    mock = deployed(trained())
    mock.hand.do(Prompt.UPRIGHT)
    mock.advance(3)
    mock.board.reset()  # switched on in the hand
    watch = MotorWatch(mock)
    mock.advance(10)
    assert watch.on_at is None

    mock.restart(0)
    watch = MotorWatch(mock)
    mock.later(0.7, lambda: mock.hand.do(Prompt.STAND))
    mock.advance(6)
    assert 3 <= watch.on_at < 4


@pytest.mark.parametrize("fault", ["lift", "push:2"])
def test_after_a_lift_or_a_fall_it_must_be_stood_up_anew(fault, trained):
    mock = stand_alone(deployed(trained()))
    mock.inject(fault)
    mock.advance(1)
    watch = MotorWatch(mock)
    mock.advance(5)
    assert watch.on_at is None
    stand_alone(mock)


@pytest.mark.parametrize("fault", ["left_blocked", "imu_frozen", "battery_flat"])
def test_the_cut_offs_still_apply(fault, trained):
    mock = stand_alone(deployed(trained()))
    mock.inject(fault)
    mock.advance(1.5)
    assert overheard(mock).mode == Mode.FAULT


def test_any_host_frame_ends_self_start_but_drops_nothing(trained):
    heartbeat = frames.encode(messages.pack(messages.Request(0)))
    mock = deployed(trained())
    mock.write(heartbeat)
    mock.advance(3.5)
    mock.hand.do(Prompt.STAND)
    watch = MotorWatch(mock)
    mock.advance(6)
    assert watch.on_at is None

    mock = stand_alone(deployed(trained()))
    mock.write(heartbeat)
    mock.advance(5)
    assert (overheard(mock).mode, mock.falls) == (Mode.HOLD, 0)


@pytest.mark.parametrize("held", [True, False])
def test_the_first_opening_of_the_port_drops_a_standing_robot_unless_it_is_held(held, trained):
    mock = stand_alone(deployed(trained()))
    if held:
        mock.hand.steady()
    env = connect(mock)
    mock.advance(2)
    assert (mock.world.motors_on, mock.falls) == (False, 0 if held else 1)
    assert true_episode(mock, env, trained()).steps == 500


def test_an_interrupted_deploy_leaves_the_old_policy_or_none(trained):
    old, new = block_of(trained(), REFERENCE), block_of(random_policy((16, 16), Activation.TANH), REFERENCE)
    for written in range(1, len(new) - 2, 37):
        mock = hil.Mock()
        mock.board.store(new[:written] + old[written:])
        assert Connection(mock.port(), REFERENCE).greet().policy_crc == 0
    other_pins = hil.Mock("balbot")
    other_pins.board.store(old)
    assert Connection(other_pins.port(), REFERENCE).greet().policy_crc == 0


def test_a_robot_that_is_holding_is_picked_up_before_the_upload(trained):
    mock = hil.Mock()
    with connect(mock) as env:
        env.reset()
    assert deploy(trained(), mock.port(), REFERENCE, (said := []).append)["largest_error_n"] < 0.1
    mock.advance(2)
    assert ("Pick the robot up" in said[0], mock.falls) == (True, 0)


def test_removal_is_confirmed_and_then_there_is_nothing_to_start(trained):
    mock = deployed(trained())
    remove(mock.port(), REFERENCE)
    with pytest.raises(hil.InputError, match="holds no policy"):
        connect(mock, on_board=True)


def test_after_a_deploy_the_reboot_is_announced_before_the_port_opens(monkeypatch):
    monkeypatch.setattr(opening, "WARNING_S", 0)
    for stored in (True, False):
        opening.note_deployed("ttyUSB0", stored)
        with pytest.raises(hil.LinkError):
            hil.RobotEnv("ttyUSB0", "reference", say=(said := []).append)
        assert any("hold it now" in words for words in said) == stored


@pytest.mark.parametrize("name", ["reference", "tumbller"])
def test_on_the_chip_it_is_uploaded_stands_alone_and_matches_the_host(name, trained, chip_tools):
    trained(name).save("policy.npz")
    mock = chip_mock(name)
    with Pty(mock) as pty:
        assert command("deploy", "policy.npz", "--port", pty.path, "--yes")["largest_error_n"] < 0.1
        opening.warn_of_reboot(pty.path, pytest.fail)  # the cable has stayed in
    opening.warn_of_reboot(pty.path, (said := []).append)
    assert "hold it now" in said[0]

    mock.restart(0)
    mock.board.meters["watched_address"] = image_of(name).functions["policy_force"]
    stand_alone(mock).inject("push:0.25")
    meters = meters_from_now(mock.board)
    mock.advance(12)
    assert timing(meters)["jitter_ms"] < 0.2
    assert (bool(overheard(mock).flags & Flag.ON_BOARD), mock.falls) == (True, 0)
    assert 0 < 1000 * mock.board.meters["watched_cycles_max"] / CYCLES_PER_S < 3
    assert mock.board.untouched_ram(image_of(name).variable_bytes) >= 256

    mock.hand.steady()  # the first opening resets the board, and the second joins it
    returns = []
    for on_board in (True, False):
        with connect(mock, on_board=on_board) as env:
            returns.append(true_episode(mock, env, trained(name), goal=0.2).total)
    assert returns[0] == pytest.approx(returns[1], rel=0.05)
    assert mock.falls == 0


@pytest.mark.parametrize("widths", [(16, 16), (32,), (12, 12, 12)])
def test_the_estimate_that_admits_a_network_covers_its_real_time(widths, chip_tools):
    policy = random_policy(widths, Activation.TANH)
    mock = deployed(policy, chip_mock())
    link = Connection(mock.port(), REFERENCE)
    link.start()
    mock.board.meters["watched_address"], mock.board.meters["extra_edges"] = (
        image_of("reference").functions["policy_force"],
        2,
    )
    on_board_forces(link, np.random.default_rng(0).uniform(-1, 1, (30, 4)))
    assert 1000 * mock.board.meters["watched_cycles_max"] / CYCLES_PER_S <= inference_ms(policy.layers)
