"""The floor from above, in a square at the picture's right. The robot was stood up facing right."""

import math
from collections import deque

from sim.model.profile import RobotProfile
from sim.render.canvas import BODY, GOAL, GREY, HEIGHT, INK, PAPER, WIDTH, Canvas, Point
from sim.render.scene import Scene

LEFT = WIDTH - HEIGHT
HOME = LEFT + HEIGHT / 2, HEIGHT / 2
TRAVEL = 120  # pixels from home to the travel limit
HALF_TRACK_MIN = 9  # pixels; a smaller robot would show no heading
PATH_S = 6.0  # a few commands' worth, and more would tangle
ROOM, PATH = "#e9ebe6", "#7fa8d6"


class OverheadView:
    """It remembers the scenes that it has drawn, until one has an earlier step and so is of a new episode."""

    def __init__(self, robot: RobotProfile) -> None:
        self._travel_m, self._dt = robot.limits.travel_m, robot.dt
        self._per_metre = TRAVEL / self._travel_m
        self._half_track = max(robot.wheels.track_m / 2 * self._per_metre, HALF_TRACK_MIN)
        self._steps, self._path = deque[float](), deque[Point]()

    def draw_floor(self, canvas: Canvas) -> None:
        canvas.disc(HOME, TRAVEL + 1, GREY)
        canvas.disc(HOME, TRAVEL - 0.5, ROOM)
        x, y = HOME
        canvas.line([(x - TRAVEL + 1, y), (x + TRAVEL - 1, y)], PAPER, 1)  # these show home when the robot covers it
        canvas.line([(x, y - TRAVEL + 1), (x, y + TRAVEL - 1)], PAPER, 1)
        canvas.disc(HOME, 4, GOAL)
        canvas.text(LEFT + 4, HEIGHT - 40, f"{self._travel_m:.3g} m\ntravel", GREY)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        ahead, left = scene.on_floor
        x, y = float(HOME[0] + ahead * self._per_metre), float(HOME[1] - left * self._per_metre)
        self._remember(scene.step, (x, y))
        canvas.line(self._path, PATH, 2)
        sin, cos = math.sin(scene.heading) * self._half_track, math.cos(scene.heading) * self._half_track

        def placed(*points: Point) -> list[Point]:
            return [(x + ahead * cos - left * sin, y - ahead * sin - left * cos) for ahead, left in points]

        canvas.shape(placed((-0.4, 0.8), (0.3, 0.8), (1.3, 0), (0.3, -0.8), (-0.4, -0.8)), BODY)
        for side in (1, -1):
            canvas.line(placed((-0.5, side), (0.5, side)), INK, 4)

    def _remember(self, step: float, point: Point) -> None:
        steps, path = self._steps, self._path
        if steps and step <= steps[-1] and (step, point) != (steps[-1], path[-1]):
            steps.clear()
            path.clear()
        if not steps or step > steps[-1]:
            steps.append(step)
            path.append(point)
        while (step - steps[0]) * self._dt > PATH_S:
            steps.popleft()
            path.popleft()
