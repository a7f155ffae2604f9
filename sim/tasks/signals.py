"""What a robot reports and what it is told. The messages, the C enums, the CSV columns and the plots come from here.

To add a signal, add its row. Then compute it in sim/envs/robots.py and in firmware/core/signals.c.
"""

import math
from collections import namedtuple
from typing import Any, NamedTuple


class Signal(NamedTuple):
    name: str
    unit: str
    scale: int  # counts for each unit, in the 16 bits that it has on the wire
    bound: float  # of the observation space
    typical: float  # its size while a policy is in control; a network's input is divided by it
    meaning: str


SIGNALS = (
    Signal("x", "m", 5000, 5.0, 0.3, "How far the robot is ahead of home, or for a task, of its goal"),
    Signal("x_dot", "m/s", 5000, 5.0, 0.3, "Forward speed"),
    Signal("theta", "rad", 10_000, math.pi, 0.1, "Tilt from the balance point, positive leaning forward"),
    Signal("theta_dot", "rad/s", 1500, 10.0, 1.0, "Tilt rate"),
    Signal("y", "m", 5000, 5.0, 0.3, "How far the robot is to the left of home, as it now faces"),
    Signal("heading", "rad", 2000, 16.0, 3.0, "How far it has turned to the left since it was stood up"),
    Signal("turn_rate", "rad/s", 1500, 10.0, 1.5, "Rate of turn, positive to the left"),
    Signal("duty_left", "of 255", 1, 255.0, 100.0, "The left motor's duty, without the firmware's own steering"),
    Signal("duty_right", "of 255", 1, 255.0, 100.0, "The right motor's"),
    Signal("balance_point", "rad", 10_000, 1.0, 0.1, "What hold has learned. Add it to `theta` for the IMU's own tilt"),
    Signal("battery_v", "V", 500, 60.0, 12.0, "The battery's voltage, smoothed over 0.25 s"),
)
COMMANDS = (
    Signal("goal", "m", 5000, 5.0, 0.3, "How far the goal is ahead of home"),
    Signal("speed_command", "m/s", 5000, 5.0, 0.3, "The speed that is asked for"),
    Signal("turn_command", "rad/s", 1500, 10.0, 1.5, "The rate of turn that is asked for"),
)
OBSERVABLE = {signal.name: signal for signal in SIGNALS + COMMANDS}

# A reward or an ending may use these too: the applied forces in newtons, the change of duty, and the step's number.
OUTCOMES = ("force", "force_left", "force_right", "jitter", "step")

named_tuple: Any = namedtuple  # for fields that come from this table, which a type checker cannot see
Signals = named_tuple("Signals", (*OBSERVABLE, *OUTCOMES))
