"""Drawing on a picture, in pixels that do not depend on its zoom."""

from collections.abc import Iterable
from functools import cache

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 640, 272
PAPER, INK, GREY, BODY, GOAL, FORCE = "#fafaf7", "#23272e", "#9aa0a8", "#2f6fb3", "#2e9160", "#d9542b"

Point = tuple[float, float]


class Canvas:
    def __init__(self, zoom: int, picture: Image.Image | None = None) -> None:
        self.picture = picture or Image.new("RGB", (WIDTH * zoom, HEIGHT * zoom), PAPER)
        self._zoom, self._pen = zoom, ImageDraw.Draw(self.picture)

    def copy(self) -> "Canvas":
        return Canvas(self._zoom, self.picture.copy())

    def shape(self, points: Iterable[Point], colour: str) -> None:
        self._pen.polygon(self._zoomed(points), colour)

    def line(self, points: Iterable[Point], colour: str, width: int) -> None:
        self._pen.line(self._zoomed(points), colour, width * self._zoom)

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        self._pen.circle(self._zoomed([centre])[0], radius * self._zoom, colour)

    def text(self, x: float, y: float, words: str, colour: str) -> None:
        self._pen.text((x * self._zoom, y * self._zoom), words, colour, _font(self._zoom))

    def _zoomed(self, points: Iterable[Point]) -> list[Point]:
        return [(x * self._zoom, y * self._zoom) for x, y in points]


@cache
def _font(zoom: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(14 * zoom)
