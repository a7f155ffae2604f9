"""What is drawn of a robot at one moment."""

from typing import Any, NamedTuple

import numpy as np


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
    step: float = 0.0

    @property
    def on_floor(self) -> tuple[float, float]:
        return floor_position(self.x + self.goal, self.y, self.heading)


def floor_position(x: Any, y: Any, heading: Any) -> tuple[Any, Any]:
    """From the offset in the robot's own axes, to metres ahead and left of home as it faced when it was stood up."""
    sin, cos = np.sin(heading), np.cos(heading)
    return x * cos - y * sin, x * sin + y * cos
