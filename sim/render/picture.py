"""A state as a picture of the robot, its goal and the force."""

import math

from PIL import Image, ImageDraw, ImageFont

from sim.model.motors import FORCE_MAX
from sim.model.profile import Profile, RobotProfile
from sim.render.scene import Scene
from sim.render.text import half_width_m

WIDTH, HEIGHT, FLOOR = 640, 272, 224
PAPER, INK, GREY, BODY, GOAL, FORCE = "#fafaf7", "#23272e", "#9aa0a8", "#2f6fb3", "#2e9160", "#d9542b"


class Painter:
    def __init__(self, profile: Profile, zoom: int = 1) -> None:
        self._zoom = zoom
        self._half_width = half_width_m(profile)
        self._per_metre = WIDTH / 2 / self._half_width
        self._font = ImageFont.load_default(14 * zoom)
        self._paper = Image.new("RGB", (WIDTH * zoom, HEIGHT * zoom), PAPER)
        if isinstance(profile, RobotProfile):
            sizes = profile.wheels.radius_m, profile.body.height_m, profile.body.depth_m * 0.8
        else:
            sizes = self._half_width / 18, 2 * profile.cart.half_length_m, self._half_width / 30
        self._radius, self._height, self._depth = (size * self._per_metre for size in sizes)

    def draw(self, scene: Scene, caption: str = "") -> Image.Image:
        x, tilt, force = scene.x, scene.theta, scene.force
        picture = self._paper.copy()
        self._pen = ImageDraw.Draw(picture)
        reach = 0.8 * self._half_width
        goal = WIDTH / 2 - (x - min(max(x, -reach), reach)) * self._per_metre  # the view follows a robot that leaves
        self._floor(goal)
        self._robot(goal + x * self._per_metre, tilt, x * self._per_metre / self._radius)
        self._arrow(goal + x * self._per_metre, 110 * force / FORCE_MAX)
        self._text(12, 10, f"x {x:+.2f} m    tilt {math.degrees(tilt):+.1f}°", INK)
        self._text(WIDTH - 105, 10, f"force {force:+.1f} N", FORCE)
        if caption:
            self._text(12, 30, caption, GREY)
        return picture

    def _floor(self, goal: float) -> None:
        zone = 0.1 * self._per_metre  # where the bonus is paid
        self._shape(
            [(goal - zone, FLOOR), (goal + zone, FLOOR), (goal + zone, FLOOR + 6), (goal - zone, FLOOR + 6)],
            GOAL,
        )
        self._line([(0, FLOOR), (WIDTH, FLOOR)], INK, 2)
        self._line([(goal, FLOOR), (goal, 40)], GOAL, 1)
        self._shape([(goal, 40), (goal + 22, 48), (goal, 56)], GOAL)

    def _robot(self, axle_x: float, tilt: float, wheel_angle: float) -> None:
        axle_y, radius, half = FLOOR - self._radius, self._radius, self._depth / 2

        def turned(angle: float, ahead: float, up: float) -> tuple[float, float]:
            sin, cos = math.sin(angle), math.cos(angle)
            return axle_x + ahead * cos + up * sin, axle_y + ahead * sin - up * cos

        self._shape(
            [turned(tilt, *corner) for corner in ((-half, 0), (half, 0), (half, self._height), (-half, self._height))],
            BODY,
        )
        for size, colour in ((radius, INK), (0.68 * radius, PAPER)):
            self._pen.circle((axle_x * self._zoom, axle_y * self._zoom), size * self._zoom, colour)
        for spoke in range(3):
            self._line([(axle_x, axle_y), turned(wheel_angle + spoke * math.tau / 3, 0, 0.7 * radius)], INK, 2)

    def _arrow(self, x: float, length: float) -> None:
        y, head = FLOOR + 24, math.copysign(min(abs(length), 9), length)
        self._line([(x, y), (x + length - head, y)], FORCE, 4)
        self._shape([(x + length, y), (x + length - head, y - 6), (x + length - head, y + 6)], FORCE)

    def _shape(self, points: list[tuple[float, float]], colour: str) -> None:
        self._pen.polygon([(x * self._zoom, y * self._zoom) for x, y in points], colour)

    def _line(self, points: list[tuple[float, float]], colour: str, width: int) -> None:
        self._pen.line([(x * self._zoom, y * self._zoom) for x, y in points], colour, width * self._zoom)

    def _text(self, x: float, y: float, words: str, colour: str) -> None:
        self._pen.text((x * self._zoom, y * self._zoom), words, colour, self._font)
