import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import hil
from hil.link.messages import Mode
from hil.recording.reader import Recording
from tests.helpers import Driver, connect


@pytest.fixture
def table():
    with connect(hil.Mock(), record="runs") as env:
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


def test_steps_go_on_while_the_disk_is_stuck():
    with connect(hil.Mock(), record="runs") as env:
        stuck, write = threading.Event(), env.recorder._write
        env.recorder._write = lambda: (stuck.wait(), write())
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
        lambda text: text.replace(",", "\t").upper(),
        lambda text: "My robot, Tuesday\n\n" + text.replace("\n", "\n" + "," * 14 + "\n"),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).rstrip(),
        lambda text: "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in text.splitlines()),
        lambda text: text + "99.000,1,host,,0.1",
    ],
)
def test_files_as_people_save_them_read_the_same(table, resave):
    clean = Recording.load(table).ticks
    table.write_bytes(resave(table.read_text()).encode())
    assert np.array_equal(Recording.load(table.parent).ticks, clean)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace("\n0.040,0,off,,", "\n0.040,0,off,,nan"), "line 4"),
        (lambda text: text.replace("\n0.040,0,off", "\ninf,0,off"), "line 4"),
        (lambda text: text.replace("\n0.040,0,off", "\n0.040,0,asleep"), "line 4"),
        (lambda text: text.replace("\n0.040,", "\n7.000,"), "Sort"),
        (lambda text: text.replace("duty", "pwm"), "column for duty"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: "x" * 1_000_000, "not a recording"),
        (lambda text: text + "x" * 3_000_000 + "\n" + text, "line"),
    ],
)
def test_a_damaged_file_gets_one_clear_line(table, damage, words):
    table.write_text(damage(table.read_text()))
    with pytest.raises(hil.InputError, match=rf"^[^\n]*{words}[^\n]*$"):
        Recording.load(table)


def test_an_oversized_or_later_recording_is_refused(table):
    (table.parent / "settings.json").write_text('{"format": 2}')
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
env.reset(), env.step([0])
print(env.link.states, flush=True)
{ending}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    ticks = Recording.load(next(Path("runs").iterdir())).ticks
    assert len(ticks) >= int(done.stdout)
    assert Mode.HOST in ticks["mode"]
    assert ticks["mode"][-1] == Mode.HOLD
