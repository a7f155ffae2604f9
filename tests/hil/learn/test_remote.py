"""Fine-tuning and deploying over a radio."""

import numpy as np
import pytest

import hil
import sim
from hil.cli import main
from hil.learn import finetune, finetuning
from hil.learn.trial import try_both
from hil.link.messages import Cause, Flag, Mode
from hil.link.pipeline import send_block
from hil.mock.mismatch import worn
from hil.policy.fixed_point import block_of, crc_of
from hil.robot.launches import loaded, regulated
from hil.robot.telemetry import commands_of, reading_of
from hil.sysid.identification import Fit
from sim.model.randomise import draw_plants
from sim.tasks.lqr import newtons_per_action
from tests.firmware.policies import deployed, linked
from tests.helpers import ROOT, Driver, MotorWatch, chip_mock, connect
from tests.hil.learn.radio import RADIO

NANO = sim.load_profile("reference")
STM32 = NANO.model_copy(update={"board": "stm32f103"})
DRIVE_FILE = ROOT / "tests/fixtures/drive.npz"


def lqr_of(robot, task="drive"):
    return hil.Policy.from_lqr(sim.lqr(robot, task=task))


@pytest.fixture
def lqr_for_training(monkeypatch):
    """Gives the list of what each training was asked for: the robot, and the spread about it."""
    asked = []

    def train(robot, task, spread, **_):
        asked.append((robot, spread))
        return lqr_of(robot, task)

    monkeypatch.setattr(finetuning, "train", train)
    return asked


def heard(env):
    states = []
    env.link.listeners.append(states.append)
    return states


def test_a_worn_robot_is_mended_with_no_pick_up_and_keeps_what_it_stores(lqr_for_training):
    truth, stored = worn(STM32, 2), lqr_of(STM32, "balance")
    mock = deployed(stored, hil.Mock(truth, seed=2, **RADIO))
    states = heard(env := connect(mock, STM32))
    result = finetune(lqr_of(STM32), env)
    driven = np.diff([state.sequence for state in states]) @ [state.mode == Mode.HOST for state in states[1:]]
    assert (driven * STM32.dt <= 30, result.summary["kept"], mock.falls, mock.hand.touches) == (True, "tuned", 0, 1)
    assert env.link.lost_states > 50
    assert env.link.greet().policy_crc == crc_of(block_of(stored, STM32))

    fitted = result.policy.robot
    assert fitted.calibration.dead_band == pytest.approx(truth.calibration.dead_band, abs=0.03)
    assert fitted.motor.no_load_rpm == pytest.approx(truth.motor.no_load_rpm, rel=0.07)
    assert fitted.link.delay_ms == STM32.link.delay_ms  # which is the cable's, and cannot be seen from here
    delays_ms = 1000 * draw_plants(*lqr_for_training[0], 200, np.random.default_rng(0))["delay"]
    assert delays_ms.min() < STM32.link.delay_ms < truth.link.delay_ms < delays_ms.max()


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_the_boards_regulator_gives_the_forces_of_the_hosts(task):
    robot = NANO.changed({"limits.force_rate_n_s": 1000})
    env, regulator = connect(hil.Mock(robot), task=task), sim.lqr(robot, task=task)
    env.configure(robot, launch=regulated(regulator))
    driver, states = Driver(env), heard(env)
    if env.task.steers:
        env.set_command(0.1, 1.0)
    assert driver.drive(50) == ""
    states = [state for state in states if state.flags & Flag.ON_BOARD]
    seen = [reading_of(s)._asdict() | dict(zip(("speed_command", "turn_command"), commands_of(s))) for s in states]  # noqa: B905
    actions = regulator([[signals[name] for name in env.task.observe] for signals in seen[:-1]])
    wanted = actions * newtons_per_action(robot, env.task) if env.task.steers else actions.repeat(2, 1) / 2
    assert np.abs(wanted).max() > 0.2
    given = [(state.force_left_cn / 100, state.force_right_cn / 100) for state in states[1:]]
    assert given == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("controller", ["regulator", "loaded"])
def test_without_its_host_a_controller_that_is_not_stored_gives_way_to_hold(controller):
    mock = hil.Mock(STM32)
    env, regulator = connect(mock, task="drive"), sim.lqr(STM32, task="drive")
    launch = regulated(regulator) if controller == "regulator" else loaded(env.link, block_of(lqr_of(STM32), STM32))
    env.configure(STM32, launch=launch)
    assert Driver(env).drive(30) == ""
    mock.cable.deaf, lost_at = True, mock.time
    while env.link.next_telemetry().mode == Mode.HOST and mock.time < lost_at + 1:
        pass
    state = env.link.telemetry
    assert (state.mode, state.cause, mock.time - lost_at <= 0.3 + STM32.dt) == (Mode.HOLD, Cause.LATE, True)


def test_a_link_that_drops_in_the_trial_keeps_the_pairs_so_far():
    mock = hil.Mock(STM32, **RADIO)
    env = connect(mock, task="drive")

    def drop(_, share):
        mock.cable.deaf = mock.cable.mute = share > 0.6

    trial = try_both(env, lqr_of(STM32), STM32, lqr_of(STM32), 12, drop)
    assert (len(trial.original), len(trial.tuned), trial.cause) == (1, 1, Cause.LINK)
    mock.advance(3)
    assert (mock.world.motors_on, mock.falls) == (True, 0)


def test_the_stm32_runs_a_loaded_policy_and_writes_no_flash_while_it_stands():
    mock = chip_mock("yahboom_stm32")
    env, block = connect(mock, task="drive"), block_of(lqr_of(mock.robot), mock.robot)
    env.reset()
    flash = bytes(mock.board.flash)
    assert not send_block(env.link, block)
    env.configure(mock.robot, launch=loaded(env.link, block))
    env.set_command(0, 1.0)
    assert (Driver(env).drive(40), mock.world.turn_rate) == ("", pytest.approx(1.0, abs=0.3))
    assert bytes(mock.board.flash) == flash


def test_the_atmega_is_fitted_by_radio_and_asks_for_the_cable(lqr_for_training, monkeypatch, capsys):
    fitted = NANO.changed({"calibration.dead_band": 0.05})
    monkeypatch.setattr(finetuning, "_record_and_fit", lambda *_: Fit(fitted, [], {}, improved=True))
    port = "--port=mock://?delay_ms=100"
    assert main(["finetune", str(DRIVE_FILE), "--out=tuned.npz", port, "--yes"]) == 0
    assert "Plug in the cable" in capsys.readouterr().out
    assert hil.Policy.load("tuned.npz").robot == fitted
    assert main(["deploy", "tuned.npz", port, "--yes"]) != 0
    assert "Plug in the USB cable" in capsys.readouterr().err


@pytest.mark.parametrize(("baud", "method", "words"), [(9600, "model", "every state"), (115_200, "ppo", "too slow")])
def test_what_a_radio_cannot_do_is_refused_before_the_robot_moves(baud, method, words):
    watch = MotorWatch(mock := hil.Mock(STM32, **RADIO | {"baud": baud}))
    with pytest.raises(hil.LinkError, match=words):
        finetune(lqr_of(STM32), connect(mock), method=method)
    assert watch.on_at is None


def test_a_standing_robot_is_picked_up_and_deployed():
    mock, policy = hil.Mock(STM32, **RADIO), hil.Policy.load(DRIVE_FILE)
    with connect(mock) as env:
        env.reset()
    begun = mock.time
    assert hil.deploy(policy, mock.port(), STM32, (said := []).append)["largest_error_n"] < 0.05
    assert ("Pick the robot up" in said[0], mock.falls, mock.time - begun < 30) == (True, 0, True)
    assert linked(mock).identity.policy_crc == crc_of(block_of(policy, STM32))


def test_an_upload_that_the_link_cuts_short_leaves_no_policy_and_can_be_repeated():
    mock, block = deployed(lqr_of(STM32), hil.Mock(STM32, **RADIO)), block_of(hil.Policy.load(DRIVE_FILE), STM32)
    link = linked(mock)
    mock.later(0.6, lambda: mock.inject("link_lost~8"))
    with pytest.raises(hil.LinkError):
        send_block(link, block)
    mock.advance(4)
    mock.board.reset()
    link = linked(mock)
    assert link.identity.policy_crc == 0
    assert (send_block(link, block), link.greet().policy_crc) == (True, crc_of(block))
