"""What is drawn of a robot at one moment."""

from typing import NamedTuple


class Scene(NamedTuple):
    """After the first, these are the signals of the same names. x is from the goal."""

    steers: bool = False
    x: float = 0.0
    theta: float = 0.0
    force: float = 0.0
    x_dot: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    turn_rate: float = 0.0
    goal: float = 0.0
    speed_command: float = 0.0
    turn_command: float = 0.0
