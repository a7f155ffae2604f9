"""The robot from its right side, so that forward is to the right."""

import math

from sim.model.motors import FORCE_MAX
from sim.model.profile import Profile, RobotProfile
from sim.render.canvas import BODY, FORCE, GOAL, GREY, INK, PAPER, WIDTH, Canvas, Point
from sim.render.scene import Scene
from sim.render.text import half_width_m

FLOOR = 224
MARKS_APART = 48  # pixels


class SideView:
    def __init__(self, profile: Profile) -> None:
        self._half_width = half_width_m(profile)
        self._per_metre = WIDTH / 2 / self._half_width
        if isinstance(profile, RobotProfile):
            sizes = profile.wheels.radius_m, profile.body.height_m, profile.body.depth_m * 0.8
        else:
            sizes = self._half_width / 18, 2 * profile.cart.half_length_m, self._half_width / 30
        self._radius, self._height, self._depth = (size * self._per_metre for size in sizes)

    def draw_by_goal(self, canvas: Canvas, scene: Scene) -> None:
        x, reach = scene.x, 0.8 * self._half_width
        goal = WIDTH / 2 - (x - min(max(x, -reach), reach)) * self._per_metre  # the view follows a robot that leaves
        zone = 0.1 * self._per_metre  # where the bonus is paid
        canvas.shape(
            [(goal - zone, FLOOR), (goal + zone, FLOOR), (goal + zone, FLOOR + 6), (goal - zone, FLOOR + 6)], GOAL
        )
        canvas.line([(0, FLOOR), (WIDTH, FLOOR)], INK, 2)
        canvas.line([(goal, FLOOR), (goal, 40)], GOAL, 1)
        canvas.shape([(goal, 40), (goal + 22, 48), (goal, 56)], GOAL)
        self._robot(canvas, goal + x * self._per_metre, x, scene)

    def draw_following(self, canvas: Canvas, scene: Scene, rolled_m: float, width: int) -> None:
        """The robot stays in the middle of `width`, and marks on the floor pass by."""
        for mark in range(-round(rolled_m * self._per_metre) % MARKS_APART, width, MARKS_APART):
            canvas.line([(mark, FLOOR), (mark - 6, FLOOR + 7)], GREY, 2)
        canvas.line([(0, FLOOR), (width, FLOOR)], INK, 2)
        self._robot(canvas, width / 2, rolled_m, scene)

    def _robot(self, canvas: Canvas, axle_x: float, rolled_m: float, scene: Scene) -> None:
        axle_y, radius, half = FLOOR - self._radius, self._radius, self._depth / 2

        def turned(angle: float, ahead: float, up: float) -> Point:
            sin, cos = math.sin(angle), math.cos(angle)
            return axle_x + ahead * cos + up * sin, axle_y + ahead * sin - up * cos

        corners = (-half, 0), (half, 0), (half, self._height), (-half, self._height)
        canvas.shape([turned(scene.theta, *corner) for corner in corners], BODY)
        for size, colour in ((radius, INK), (0.68 * radius, PAPER)):
            canvas.disc((axle_x, axle_y), size, colour)
        wheel_angle = rolled_m * self._per_metre / radius
        for spoke in range(3):
            canvas.line([(axle_x, axle_y), turned(wheel_angle + spoke * math.tau / 3, 0, 0.7 * radius)], INK, 2)
        _arrow(canvas, axle_x, 110 * scene.force / FORCE_MAX)


def _arrow(canvas: Canvas, x: float, length: float) -> None:
    y, head = FLOOR + 24, math.copysign(min(abs(length), 9), length)
    canvas.line([(x, y), (x + length - head, y)], FORCE, 4)
    canvas.shape([(x + length, y), (x + length - head, y - 6), (x + length - head, y + 6)], FORCE)
