"""The stored policy on the emulated chip, beside the same policy over the cable."""

import numpy as np

from benchmarks import FRESH, row
from hil.boards.deploy import on_board_forces
from hil.learn import train
from hil.link.messages import Prompt
from hil.mock.chip_board import CYCLES_PER_S
from hil.mock.judge import true_episode
from hil.policy.fixed_point import block_of
from tests.helpers import Driver, chip_mock, connect, image_of

GOALS = np.linspace(-0.28, 0.28, 20)


def stored(policy):
    mock = chip_mock(policy.robot.name, seed=FRESH)
    mock.board.store(block_of(policy, policy.robot))
    mock.restart(FRESH)
    return mock


def alone(policy):
    """From power-on with a silent UART, up to where the policy has control."""
    mock = stored(policy)
    mock.hand.do(Prompt.LIE)
    mock.advance(3.5)
    mock.hand.do(Prompt.STAND)
    mock.advance(13)
    return mock


def survives(policy, on_board, impulse):
    if on_board:
        mock = alone(policy)
        mock.inject(f"push:{impulse}")
    else:
        driver = Driver(connect(mock := stored(policy)), policy).reset(goal=0.0)
        driver.drive(150)
        mock.inject(f"push:{impulse}")
        driver.drive(100)
    mock.advance(3)
    return mock.world.motors_on and not mock.falls


def largest_push(policy, on_board):
    """In N s, survived both ways, to 0.02."""
    low, high = 0, 64
    while high - low > 1:
        middle = (low + high) // 2
        both = all(survives(policy, on_board, round(sign * 0.02 * middle, 2)) for sign in (1, -1))
        low, high = (middle, high) if both else (low, middle)
    return 0.02 * low


def main():
    for name in ("reference", "tumbller"):
        policy, image = train(name, seed=FRESH), image_of(name)
        mock = alone(policy)
        mock.board.meters["watched_address"] = image.functions["policy_force"]
        mock.inject("push:0.25@20")
        mock.advance(60)
        row(name, "60 s alone with a push", f"{mock.falls} falls, motors {'on' if mock.world.motors_on else 'off'}")
        row(name, "inference", f"{1000 * mock.board.meters['watched_cycles_max'] / CYCLES_PER_S:.2f} ms")
        row(name, "flash", f"{image.flash_bytes} + {len(block_of(policy, policy.robot))} bytes")
        row(name, "RAM never touched", f"{mock.board.untouched_ram(image.variable_bytes)} bytes")

        seen, returns = [], []
        for on_board in (True, False):
            env = connect(mock := stored(policy), on_board=on_board)
            seen.clear()
            watched = lambda observation, policy=policy, seen=seen: (seen.append(observation), policy(observation))[1]  # noqa: E731
            returns.append(np.mean([true_episode(mock, env, watched, goal=goal).total for goal in GOALS]))
        env.stop()
        error = np.abs(on_board_forces(env.link, np.array(seen)) - policy(seen)[:, 0]).max()
        row(name, f"force over {len(seen)} observations", f"{error / 10:.2%} of full scale at worst")
        row(name, "return: on board, cable", f"{returns[0]:.1f}, {returns[1]:.1f}")
        row(name, "largest push: on board, cable", *(f"{largest_push(policy, how):.2f} N s" for how in (True, False)))
