"""Measurements on the emulated chip, for tests and benchmarks."""

import numpy as np

import sim
from hil.boards.deploy import on_board_shares
from hil.link.connection import Connection
from hil.link.messages import Hello, Prompt, Test
from hil.mock.chip_board import CYCLES_PER_S
from hil.policy.fixed_point.episodes import episodes_of
from tests.firmware.policies import deployed, linked
from tests.helpers import Driver, chip_mock, connect, image_of


def meters_from_now(board):
    for name in ("cycles", "busy_cycles", "overruns", "tick_cycles_min", "tick_cycles_max", "watched_cycles_max"):
        board.meters[name] = 0
    return board.meters


def timing(meters):
    off_beat = max(meters["tick_cycles_max"] - 80_000, 80_000 - meters["tick_cycles_min"])
    return {
        "overruns": int(meters["overruns"]),
        "jitter_ms": float(1000 * off_beat / CYCLES_PER_S),
        "load": float(meters["busy_cycles"] / meters["cycles"]),
    }


def racing(name, seconds=3):
    """Lifted, with the wheels past their rated top speed and a Hello on top of each step's frames."""
    robot = sim.load_profile(name)
    mock = chip_mock(name, truth=robot.changed({"motor.no_load_rpm": 1.3 * robot.motor.no_load_rpm}))
    link = Connection(mock.port(), robot)
    link.start()
    mock.hand.do(Prompt.LIFT)

    def offsets():
        for _ in range(300):  # until the wheels have coasted to a stop
            link.next_telemetry()
        return (np.array(link.raw[6:8]) - mock.board.wires["edges"][0]) % 65_536

    mock.world.arm.tremble = 0
    before, edges = offsets(), mock.board.wires["edges"][0].copy()
    meters = meters_from_now(mock.board)
    for _ in range(round(seconds / robot.dt)):
        link.send(Test(255, -255), copies=2)
        link.send(Hello(0))
        link.next_telemetry()
    result = timing(meters) | {"edges_per_s": float(np.abs(mock.board.wires["edges"][0] - edges).max() / seconds)}
    return result | {"lost_edges": int(np.abs(offsets() - before).sum()), "damaged": link.device_bad_frames}


def driving(name, seconds=5, stored=None):
    """The task `drive` from the host, or else a stored policy, with a Hello on top of each step.

    With two channels, 10,000 edges a second are added.
    """
    mock = deployed(stored, chip_mock(name)) if stored else chip_mock(name)
    env = connect(mock, on_board=True) if stored else connect(mock, task="drive")
    driver, meters = Driver(env), meters_from_now(mock.board)
    meters["extra_edges"] = 0 if env.robot.pins.single_channel else 5
    for _ in range(round(seconds / env.robot.dt)):
        assert driver.drive(1) == ""
        env.link.send(Hello(0))
    damaged = env.link.bad_frames + env.link.device_bad_frames + env.link.lost_states
    ram_bytes = 2048 - mock.board.untouched_ram(image_of(name).variable_bytes)
    return timing(meters) | {"damaged": damaged, "ram_bytes": ram_bytes}


def probe_ms(policy):
    """The longest that the chip takes over one step of the policy, with its answer."""
    mock = deployed(policy, chip_mock(policy.robot.name))
    link = linked(mock)
    mock.board.meters["watched_address"] = image_of(policy.robot.name).functions["on_probe"]
    on_board_shares(link, policy, episodes_of(policy)[3][0][:30])
    return float(1000 * mock.board.meters["watched_cycles_max"] / CYCLES_PER_S)
