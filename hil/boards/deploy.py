"""Writing the block to the board, and checking that the board computes what the host does."""

from contextlib import closing
from typing import Any

import numpy as np

from hil.boards.atmega328p.build import store_hex
from hil.boards.atmega328p.upload import identity_of, upload
from hil.link.connection import Connection
from hil.link.messages import Probe
from hil.link.port import PortLike, open_serial
from hil.policy.fixed_point import EMPTY, INPUT_SCALES, REACH, block_of, crc_of
from hil.policy.policy import Policy
from hil.robot.connect import is_mock, note_deployed, note_opened, say_aloud, take_down
from hil.robot.stand import Say
from sim.errors import RobotError
from sim.model.profile import RobotProfile
from sim.tasks.task import FORCE_MAX

PROBES = 100
TOLERANCE_N = 0.01 * FORCE_MAX


def deploy(policy: Policy, port: PortLike, robot: RobotProfile, say: Say = say_aloud) -> dict[str, Any]:
    """From its next power-on the robot balances by itself. A policy that fails its check is removed again."""
    block = block_of(policy, robot)
    port = _write(port, robot, block, say)
    with closing(Connection(port, robot)) as link:
        note_opened(port)
        link.start()
        stored = link.identity.policy_crc == crc_of(block)
        observations = np.random.default_rng(0).uniform(-0.25, 0.25, (PROBES, 4)) * REACH
        error = np.abs(on_board_forces(link, observations) - policy(observations)[:, 0]).max() if stored else np.inf
    if error > TOLERANCE_N:
        remove(port, robot, say)
        reason = f"its force is {error:.2f} N off the host's" if stored else "the board did not accept it"
        raise RobotError(f"The policy was removed again, because {reason}. Run `hil flash`, and deploy anew.")
    return {"bytes": len(block), "largest_error_n": float(error)}


def remove(port: PortLike, robot: RobotProfile, say: Say = say_aloud) -> None:
    if identity_of(_write(port, robot, EMPTY, say), robot).policy_crc:
        raise RobotError("The board still holds a policy. Run `hil flash`, which also removes it.")
    note_deployed(port, False)


def on_board_forces(link: Connection, observations: np.ndarray) -> np.ndarray:
    counts = np.clip(observations * INPUT_SCALES, -32767, 32767).round().astype(int)
    return np.array([link.probe(Probe(*row)) for row in counts.tolist()])


def _write(port: PortLike, robot: RobotProfile, block: bytes, say: Say) -> PortLike:
    """Returns the port on which to find the same board again."""
    if is_mock(port):
        port = open_serial(port, robot.link.baud, 0, robot)
    with closing(Connection(port, robot)) as link:
        link.start()  # refuses other firmware and other pins
        take_down(link, say)  # an upload resets the board
    if is_mock(port):
        board = port.mock.board  # type: ignore[union-attr]
        board.store(block)
        board.reset()
    else:
        note_deployed(port, True)
        upload(str(port), store_hex(block))
    return port
