"""The stored policy on the emulated chip, beside the same policy over the cable. Arguments: which robots."""

import numpy as np

from benchmarks import FRESH, row
from hil.boards.deploy import largest_error
from hil.learn import train
from hil.link.messages import Prompt
from hil.mock.judge import true_episode
from hil.policy.fixed_point import block_of
from tests.firmware.chip_checks import probe_ms
from tests.helpers import Driver, chip_mock, connect, image_of

GOALS = np.linspace(-0.28, 0.28, 20)  # for `balance`. In as many episodes, `drive` draws its commands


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
        env = connect(mock := stored(policy), task=policy.task)
        if policy.task.steers:
            env.set_command(0, 0)
        driver = Driver(env, policy).reset(goal=0.0)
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


def played(policy, on_board):
    """The mean true return, and the largest error of the board on those episodes' observations."""
    env, episodes = connect(mock := stored(policy), task=policy.task, on_board=on_board), []

    def watched(observation):
        episodes[-1].append(observation)
        return policy(observation)

    returns = []
    for goal in GOALS * (not policy.task.steers):
        episodes.append([])
        policy.reset()
        returns.append(true_episode(mock, env, watched, goal=goal).total)
    env.stop()
    return np.mean(returns), largest_error(env.link, policy, map(np.array, episodes)), sum(map(len, episodes))


def measure(name, task):
    policy, image, label = train(name, task=task, seed=FRESH), image_of(name), f"{name}, {task}"
    mock = alone(policy)
    mock.inject("push:0.25@20")
    mock.advance(60)
    row(label, "60 s alone with a push", f"{mock.falls} falls, motors {'on' if mock.world.motors_on else 'off'}")
    row(label, "inference", f"{probe_ms(policy):.2f} ms")
    row(label, "flash", f"{image.flash_bytes} + {len(block_of(policy, policy.robot))} bytes")
    row(label, "RAM never touched", f"{mock.board.untouched_ram(image.variable_bytes)} bytes")
    returns, errors, counts = zip(*(played(policy, on_board) for on_board in (True, False)), strict=True)
    row(label, f"action over {sum(counts)} observations", f"{max(errors):.2%} of full scale at worst")
    row(label, "return: on board, cable", f"{returns[0]:.1f}, {returns[1]:.1f}")
    row(label, "largest push: on board, cable", *(f"{largest_push(policy, how):.2f} N s" for how in (True, False)))


def main(*names):
    for name in names or ("reference", "tumbller"):
        for task in ("balance", "drive"):
            measure(name, task)
