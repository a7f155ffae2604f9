"""Real processes on the real-time pty. Nothing here depends on how fast the computer is."""

import os
import signal
import subprocess
import threading
from functools import partial
from pathlib import Path

import pytest

import hil
from hil.mock.real_time import Pty
from hil.recording.reader import Recording
from tests.helpers import HIL, command


def read_until(stream, words):
    seen = b""
    while words.encode() not in seen:
        seen += (more := os.read(stream, 1000))
        assert more, seen
    return seen.decode(errors="replace")


def run_on(pty, **streams):
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits ignoring it
    arguments = "run", "lqr", "--robot=reference", "--port", pty.path
    return subprocess.Popen([*HIL, *arguments], preexec_fn=heed_ctrl_c, **streams)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_robot_holding_and_the_recording_whole(ending):
    mock = hil.Mock()
    with Pty(mock) as pty, run_on(pty, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL) as process:
        assert "\x1b" not in read_until(process.stderr.fileno(), "host  tilt")
        process.send_signal(ending)
        words = process.stderr.read().decode()
    assert "Traceback" not in words
    assert ("holds for 10 s" in words) == (ending != signal.SIGKILL)
    assert Recording.load(next(Path("runs").iterdir())).ticks["time_s"][-1] > 4
    mock.advance(3)
    assert (mock.world.motors_on, mock.falls) == (True, 0)
    mock.advance(7.1)
    assert not mock.world.motors_on


def test_at_a_terminal_ctrl_c_waits_for_the_pick_up_and_a_second_cuts_the_motors():
    mock, (screen, terminal) = hil.Mock(), os.openpty()
    with Pty(mock) as pty, run_on(pty, stdin=terminal, stderr=terminal) as process:
        assert "\x1b[K" in read_until(screen, "host  tilt")
        pty.call(lambda: setattr(mock.hand, "hear", lambda *_: None))
        process.send_signal(signal.SIGINT)
        read_until(screen, "Pick the robot up")
        assert (mock.world.motors_on, process.poll()) == (True, None)
        process.send_signal(signal.SIGINT)
        read_until(screen, "Motors cut")
        assert not mock.world.motors_on
    assert process.returncode == 130


def test_the_heartbeat_keeps_it_up_while_the_host_thinks():
    mock, later = hil.Mock(), threading.Event()
    with Pty(mock) as pty, hil.RobotEnv(pty.path, mock.robot.changed({"limits.host_timeout_s": 2})) as env:
        env.reset()
        pty.call(lambda: mock.later(3, later.set))
        later.wait()
        env.reset()
    assert (mock.falls, mock.hand.touches) == (0, 1)


def test_hil_mock_prints_a_port_and_takes_typed_faults():
    with subprocess.Popen([*HIL, "mock"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mock:
        port = mock.stdout.readline().strip()
        assert command("run", "lqr", "--robot=reference", "--port", port, "--seconds=1")["falls"] == 0
        print("unplug", file=mock.stdin, flush=True)
        assert mock.wait() == 0
