"""The task `drive`: follow a speed and a rate of turn, and at zero stay put."""

from typing import Any

import numpy as np

from sim.jit import kernel
from sim.model.motors import DUTY_MAX
from sim.model.randomise import Disturbances
from sim.tasks.task import Commands, Task

COST_MAX = 3.0  # a step never pays less than nothing, so ending early never pays


@kernel
def drive_reward(speed: Any, turn_rate: Any, tilt_rate: Any, speed_command: Any, turn_command: Any, jitter: Any) -> Any:
    """For numbers or arrays. Wobble costs more when standing, since a change of speed needs some."""
    tracking = 3 * np.abs(speed - speed_command) + 0.5 * np.abs(turn_rate - turn_command)
    wobble = (0.1 + 0.2 * (speed_command == 0)) * np.abs(tilt_rate)
    return 1 - np.minimum(tracking + wobble + 1.5 * jitter / DUTY_MAX, COST_MAX) / COST_MAX


def _reward(s: Any) -> Any:
    return drive_reward(s.x_dot, s.turn_rate, s.theta_dot, s.speed_command, s.turn_command, s.jitter)


DRIVE = Task(
    "drive",
    observe=("x_dot", "turn_rate", "theta", "theta_dot", "speed_command", "turn_command"),
    steers=True,
    reward=_reward,
    commands=Commands(speed_m_s=0.4, turn_rad_s=2.0, every_s=2.5),
    disturbances=Disturbances(slope_deg=1.0, motor_imbalance=0.08, balance_point_deg=0.5),
)
