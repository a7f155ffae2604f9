import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hil
import sim
from hil.link.messages import Flag, Mode
from hil.recording import writer
from hil.recording.reader import Recording
from tests.helpers import Driver, connect
from tests.hil.robot.telemetry import telemetry

DRIVE = sim.load_task("drive")


@pytest.fixture
def table():
    with connect(hil.Mock(), task="drive", record="runs") as env:
        env.set_command(0.1, -1)
        Driver(env).drive(50)
    return env.recorder.folder / "ticks.csv"


def test_there_is_a_row_for_every_state_with_what_the_host_saw():
    with connect(hil.Mock(), record="runs") as env:
        driver, seen = Driver(env), []
        for _ in range(40):
            driver.drive(1)
            seen.append([driver.info[key] for key in ("x", "theta", "duty", "force_applied")])
    ticks = Recording.load(env.recorder.folder).ticks
    assert np.diff(ticks["time_s"]) == pytest.approx(0.02)
    driven = ticks[ticks["mode"] == Mode.HOST]
    recorded = np.column_stack([driven["x"] - driven["goal"], driven["theta"], driven["duty"], driven["force"]])
    assert recorded == pytest.approx(np.array(seen), abs=1e-3)


def test_a_robot_that_steers_has_its_commands_and_both_duties_in_the_row_that_they_led_to():
    names = "speed_command", "turn_command", "y", "heading", "turn_rate"
    restless = DRIVE.changed(commands=sim.Commands(speed_m_s=0.2, turn_rad_s=2, every_s=1, zero_share=0))
    with connect(hil.Mock(), task=restless, record="runs") as env:
        driver, seen = Driver(env), []
        for _ in range(300):
            asked = [driver.info[name] for name in names[:2]]  # what the controller acts on
            assert driver.drive(1) == ""
            seen.append(asked + [driver.info[name] for name in names[2:]])
    ticks = Recording.load(env.recorder.folder).ticks
    driven, others = ticks[ticks["mode"] == Mode.HOST], ticks[ticks["mode"] != Mode.HOST]
    assert np.column_stack([driven[name] for name in names]) == pytest.approx(np.array(seen), abs=1e-4)
    assert len(set(driven["speed_command"])) > 1 < len(set(driven["turn_command"]))
    assert np.corrcoef(driven["duty_right"] - driven["duty_left"], driven["turn_command"])[0, 1] > 0.8
    assert driven["duty"] == pytest.approx((driven["duty_left"] + driven["duty_right"]) / 2, abs=0.5)
    assert not any(others[name].any() for name in ("speed_command", "turn_command", "steered", "reward"))


def test_only_the_episodes_of_a_task_that_steers_are_marked_as_steered():
    with connect(hil.Mock(), record="runs") as env:
        for task in ("balance", "drive", "balance"):
            env.configure(env.robot, task=task)
            if task == "drive":
                env.set_command(0, 1.5)
            Driver(env).drive(30)
    ticks = Recording.load(env.recorder.folder).ticks
    driven = ticks[ticks["mode"] == Mode.HOST]
    assert driven["steered"].tolist() == [0] * 30 + [1] * 30 + [0] * 30


TASKS = {
    "balance": "balance",
    "drive": DRIVE,
    "tiny": DRIVE.changed(reward=lambda s: 1e-9 * (1 + s.theta)),
    "huge, with an ending": DRIVE.changed(reward=lambda s: -1e12 * s.step, ends=lambda s: s.step == 20),
}


@pytest.mark.parametrize("delay_ms", [5, 30])  # the longer one outlasts the first step
@pytest.mark.parametrize("task", TASKS)
def test_an_episodes_rewards_add_up_to_its_return(task, delay_ms):
    mock, returns = hil.Mock(), {}
    with connect(mock, task=TASKS[task], record="runs") as env:
        env.reset()
        mock.cable.delay_us, lqr = 1000 * delay_ms, sim.lqr(env.robot, task=env.task)
        for trouble in ("", "take-over", "slow step", "late", ""):
            observation, total = env.reset(options={"steps": 30})[0], 0.0
            while env.running:
                action = env.action_space.high if trouble == "take-over" else lqr(observation)
                observation, reward, *_ = env.step(action)
                total += reward
                mock.advance({"slow step": 0.022, "late": 0.2}.get(trouble, 0) * (env.steps == 10))
            returns[env.link.telemetry.episode] = total
    ticks = Recording.load(env.recorder.folder).ticks
    recorded = {number: ticks["reward"][ticks["episode"] == number].sum() for number in set(ticks["episode"])}
    assert len(returns) == 5
    assert recorded == pytest.approx({0: 0} | returns, rel=1e-4, abs=0)


def test_no_reward_is_lost_when_the_disk_is_written_in_the_middle_of_a_step(monkeypatch):
    monkeypatch.setattr(writer, "FLUSH_S", 0)
    with connect(hil.Mock(), task=DRIVE.changed(reward=lambda s: (time.sleep(0.002), 1)[1]), record="runs") as env:
        Driver(env).drive(50)
    assert Recording.load(env.recorder.folder).ticks["reward"].sum() == 50


def test_a_flush_leaves_no_row_behind():
    with connect(hil.Mock(), task="drive", record="runs") as env:
        driver, total = Driver(env), 0
        for _ in range(5):
            total += env.step(driver.controller(driver.observation))[1]
            env.recorder.flush()
            ticks = Recording.load(env.recorder.folder).ticks
            assert (ticks["mode"] == Mode.HOST).sum() == env.steps
            assert ticks["reward"].sum() == pytest.approx(total, rel=1e-5)


def test_the_force_of_a_stored_policy_is_the_one_that_the_device_reports():
    recorder = writer.Recorder("runs", sim.load_profile("reference"))
    hear = recorder.listener(SimpleNamespace(bad_frames=0, device_bad_frames=0))
    hear(telemetry(mode=Mode.HOST, flags=Flag.CONFIGURED | Flag.ON_BOARD, force_left_cn=150, force_right_cn=-25))
    recorder.close()
    assert Recording.load(recorder.folder).ticks["force"].tolist() == [1.25]


def test_steps_go_on_while_the_disk_is_stuck():
    with connect(hil.Mock(), record="runs") as env:
        stuck, write = threading.Event(), env.recorder._write
        env.recorder._write = lambda **rows: (stuck.wait(), write(**rows))
        assert Driver(env).drive() == ""
        stuck.set()
    assert Recording.load(env.recorder.folder).host_seconds == pytest.approx(10, abs=0.03)


def test_two_recordings_never_share_a_folder():
    assert len({connect(hil.Mock(), record="runs").recorder.folder for _ in range(3)}) == 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("-", "−"),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: "My robot, Tuesday\n\n" + text.replace("\n", "\n" + "," * 23 + "\n"),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).rstrip(),
        lambda text: "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in text.splitlines()),
        lambda text: text + "99.000,1,host,,0.1",
        lambda text: text + "99.000,1,host,," + "0," * 19 + "-",
    ],
)
def test_files_as_people_save_them_read_the_same(table, resave):
    clean = Recording.load(table).ticks
    table.write_bytes(resave(table.read_text()).encode())
    assert np.array_equal(Recording.load(table.parent).ticks, clean)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace("\n0.040,0,off,,", "\n0.040,0,off,,nan"), "line 4: x is 'nan.*a plain number"),
        (lambda text: text.replace("\n0.040,0,off", "\ninf,0,off"), "line 4: time_s is 'inf'"),
        (lambda text: text.replace("\n0.040,0,off", "\n0.040,0,asleep"), "line 4: mode is 'asleep'.*one of off"),
        (lambda text: text.replace("\n0.040,0,off", "\n0.040\n0.040,0,off"), "line 4: episode is ''"),
        (lambda text: text.replace("\n0.020,", ',"a note\n0.020,'), "line 2: a quotation mark is not closed"),
        (lambda text: text.replace("\n0.060,", ',"a note\n0.060,'), "line 4: a quotation mark is not closed"),
        (lambda text: text.replace("\n0.040,", "\n7.000,"), "Sort"),
        (lambda text: text.replace("duty", "pwm"), "column for duty"),
        (lambda text: text.replace("reward", "return"), "column for reward"),
        (lambda text: text.replace("heading", "y"), "column for y, heading"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: "x" * 1_000_000, "not a recording"),
        (lambda text: text + "x" * 3_000_000 + "\n" + text, "line"),
    ],
)
def test_a_damaged_file_gets_one_clear_line(table, damage, words):
    table.write_text(damage(table.read_text()))
    with pytest.raises(hil.InputError, match=rf"^[^\n]*{words}[^\n]*$"):
        Recording.load(table)


@pytest.mark.parametrize(
    ("text", "words"),
    [('{\n"format": 2,\n}', "damaged in line"), ('{"format": "2"}', "without quotes"), ("[]", "needs a number")],
)
def test_damaged_settings_are_not_taken_for_a_later_format(table, text, words):
    (table.parent / "settings.json").write_text(text)
    with pytest.raises(hil.InputError, match=f"{words}.*Mend it"):
        Recording.load(table)


def test_an_oversized_or_later_recording_is_refused(table):
    (table.parent / "settings.json").write_text('{"format": 3}')
    with pytest.raises(hil.InputError, match="Upgrade"):
        Recording.load(table)
    with table.open("r+b") as file:
        file.truncate(1_100_000_000)
    with pytest.raises(hil.InputError, match="at most"):
        Recording.load(table)


@pytest.mark.parametrize("ending", ["pass", "raise KeyError", "os.kill(os.getpid(), signal.SIGTERM); time.sleep(9)"])
def test_a_script_that_never_closes_still_leaves_every_row_and_asks_for_hold(ending):
    script = f"""
import os, signal, time, hil
env = hil.RobotEnv("mock://", record="runs")
env.reset()
print(env.step([0])[1], env.link.states, flush=True)
{ending}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    ticks = Recording.load(next(Path("runs").iterdir())).ticks
    reward, states = map(float, done.stdout.split())
    assert len(ticks) >= states
    assert ticks["reward"].sum() == pytest.approx(reward, rel=1e-5) != 0
    assert Mode.HOST in ticks["mode"]
    assert ticks["mode"][-1] == Mode.HOLD


def test_a_recording_too_long_for_one_file_goes_on_in_another_folder(monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 20_000)
    with connect(hil.Mock(), task="drive", record="runs") as env:
        driver = Driver(env)
        for _ in range(8):
            driver.drive(50)
            env.recorder.flush()
    parts = sorted(map(Recording.load, Path("runs").iterdir()), key=lambda part: part.ticks["time_s"][0])
    ticks = np.concatenate([part.ticks for part in parts])
    assert len(parts) > 2
    assert np.diff(ticks["time_s"]) == pytest.approx(0.02)
    assert np.count_nonzero(ticks["mode"] == Mode.HOST) >= 400
