"""The image that users flash, on the emulated ATmega328P."""

from functools import partial
from itertools import pairwise

import pytest

import hil
import sim
from hil.boards.atmega328p.board import ATMEGA328P
from hil.learn import finetune, running
from hil.mock.chip_board import ChipBoard
from hil.mock.judge import judge
from hil.mock.mismatch import worn
from hil.mock.real_time import Pty
from hil.robot.safety import Safety
from hil.robot.telemetry import reading_of
from sim.model.motors import TICK_S
from tests.firmware.chip_checks import driving, racing, under_way
from tests.firmware.policies import SHAPES, deployed, random_policy
from tests.helpers import ROBOTS, ROOT, Driver, chip_mock, command, connect, image_of, quiet

pytestmark = pytest.mark.usefixtures("chip_tools")


@pytest.mark.parametrize(("name", "bootloader"), [("tumbller", "optiboot"), ("reference", "old")])
def test_a_blank_chip_is_flashed_by_avrdude_and_then_balances(name, bootloader, trained):
    mock = hil.Mock(name, board=partial(ChipBoard, bootloader=bootloader))
    duties = []

    def look():  # a blank chip that runs wild may set a pin or two, which brakes a motor that has an inverter
        duties.append(abs(mock.board.wires["duty"]).max())
        mock.later(0.001, look)

    with Pty(mock) as pty:
        look()
        result = command("flash", "--robot", name, "--port", pty.path, "--yes")
    assert ("old" in result["bootloader"], max(duties), mock.world.motors_on) == (bootloader == "old", 0, False)
    episodes = running.run(connect(mock), trained(name), quiet, seconds=20)
    assert ([episode.steps for episode in episodes], mock.falls) == ([500, 500], 0)


@pytest.mark.parametrize("name", ROBOTS)
def test_it_is_small_and_keeps_time_under_load(name):
    assert (image_of(name).warnings, image_of(name).flash_bytes <= 22_000) == ("", True)
    fast, cabled, on_board = racing(name), driving(name), driving(name, stored=random_policy(name, **SHAPES["gated"]))
    assert fast["lost_edges"] == 0
    assert max(cabled["ram_bytes"], on_board["ram_bytes"]) <= 1500
    for result in (fast, cabled, on_board):
        assert (result["overruns"], result["damaged"], result["jitter_ms"] < 0.2) == (0, 0, True), result


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_a_trained_policy_stands_on_it_with_no_late_tick(task, trained):
    result = driving("reference", stored=trained(task=task))
    assert (result["overruns"], result["jitter_ms"] < 0.2, result["ram_bytes"] <= 1500) == (0, True, True), result


def test_a_stored_policy_gets_the_duties_that_the_host_would_give_it_although_it_acts_ticks_later():
    policy, states = hil.Policy.load(ROOT / "tests/fixtures/drive.npz"), []
    env = connect(deployed(policy, chip_mock("reference")), on_board=True)
    driver, safety = Driver(env), Safety(policy.robot, policy.task)
    env.set_command(0.2, 1.0)
    driver.drive(5)
    env.link.listeners.append(states.append)
    assert driver.drive(60) == ""
    for before, after in pairwise(states):
        expected = safety.duties(after.force_left_cn / 100, after.force_right_cn / 100, reading_of(before))
        assert after.delay_us > 2e6 * TICK_S
        assert (reading_of(after).duty_left, reading_of(after).duty_right) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    "changes",
    [
        {
            "pins.left_pwm": "D3",
            "pins.right_pwm": "D5",
            "pins.right_a": "A1",
            "pins.right_b": "D10",
            "link.baud": 115200,
        },
        {
            "pins.right_pwm": "D11",
            "pins.right_in1": "A2",
            "pins.battery": "A7",
            "link.baud": 500000,
            "link.rate_hz": 100,
        },
    ],
)
def test_other_timers_pin_groups_and_speeds_work(changes):
    robot = sim.load_profile("reference").changed(changes)
    mock = hil.Mock(robot, board=partial(ChipBoard, image_hex=ATMEGA328P.build(robot).hex))
    mock.board.meters["imu_address"] = 0x69
    assert (Driver(connect(mock)).drive(), mock.falls) == ("", 0)


@pytest.mark.parametrize("name", ["reference", "wheeltec"])
def test_the_old_bootloader_is_spared_a_watchdog_reset_which_it_would_never_leave(name):
    mock, driver = under_way(name, "old")
    resets = mock.board.meters["resets"]
    mock.inject("hang")
    assert (driver.drive(), driver.env.link.greet().watchdog_reset) == ("restarted", 1)
    assert mock.board.meters["resets"] == resets


def test_fine_tuning_improves_a_worn_robot():
    reference = sim.load_profile("reference")
    mock = chip_mock(truth=worn(reference, 0))
    result = finetune(hil.Policy.from_lqr(sim.lqr(reference)), connect(mock, reference), start="lqr")
    assert (result.summary["kept"], mock.falls) == ("tuned", 0)
    assert result.summary["return_after"] > result.summary["return_before"] + 20
    assert judge(mock.robot, result.policy, result.policy.profile_for(reference), 1).mean_return > 220
