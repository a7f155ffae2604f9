"""A scene as a picture: the robot from the side, and if it steers, from above and with its commands."""

import math

from PIL import Image

from sim.model.profile import Profile, RobotProfile
from sim.render.canvas import BODY, FORCE, GOAL, GREY, INK, WIDTH, Canvas
from sim.render.overhead import LEFT, OverheadView
from sim.render.scene import Scene
from sim.render.side import SideView
from sim.tasks.signals import OBSERVABLE

GAUGE_ZERO, GAUGE_REACH = 116, 56  # pixels
GAUGE_RANGE = 2.0  # times a signal's typical size, which is about where the kits' envelopes end
_GAUGES = (("speed", "x_dot", "speed_command", 10), ("turn", "turn_rate", "turn_command", 30))  # and its text's top


class Painter:
    def __init__(self, profile: Profile, zoom: int = 1) -> None:
        self._side, self._paper, self._dt = SideView(profile), Canvas(zoom), profile.dt
        self._overhead = OverheadView(profile) if isinstance(profile, RobotProfile) else None
        self._step, self._rolled_m = 0.0, 0.0
        self._steering_paper = paper = Canvas(zoom)  # with all that never changes, since text is slow to draw
        if self._overhead:
            self._overhead.draw_floor(paper)
        for label, signal, _, top in _GAUGES:
            paper.text(12, top, label, INK)
            paper.text(222, top, OBSERVABLE[signal].unit, INK)
            paper.text(268, top, "asked", GOAL)
            paper.line([(GAUGE_ZERO - GAUGE_REACH, top + 9), (GAUGE_ZERO + GAUGE_REACH, top + 9)], GREY, 1)
            paper.line([(GAUGE_ZERO, top + 4), (GAUGE_ZERO, top + 14)], GREY, 1)

    def draw(self, scene: Scene, caption: str = "") -> Image.Image:
        tilt, force = f"tilt {math.degrees(scene.theta):+.1f}°", f"force {scene.force:+.1f} N"
        if scene.steers and self._overhead:
            canvas, caption_top = self._steering_paper.copy(), 70
            self._rolled_m += scene.x_dot * max(scene.step - self._step, 0) * self._dt
            self._step = scene.step
            self._side.draw_following(canvas, scene, self._rolled_m, LEFT - 12)
            self._overhead.draw(canvas, scene)
            _gauges(canvas, scene)
            canvas.text(12, 50, tilt, INK)
            canvas.text(268, 50, force, FORCE)
        else:
            canvas, caption_top = self._paper.copy(), 30
            self._side.draw_by_goal(canvas, scene)
            canvas.text(12, 10, f"x {scene.x:+.2f} m    {tilt}", INK)
            canvas.text(WIDTH - 105, 10, force, FORCE)
        if caption:
            canvas.text(12, caption_top, caption, GREY)
        return canvas.picture


def _gauges(canvas: Canvas, scene: Scene) -> None:
    """A bar for what the robot does, and a mark for what it is asked."""
    for _, signal, command, top in _GAUGES:
        real, asked, most = getattr(scene, signal), getattr(scene, command), GAUGE_RANGE * OBSERVABLE[signal].typical
        bar, mark = (GAUGE_ZERO + GAUGE_REACH * min(max(value / most, -1), 1) for value in (real, asked))
        canvas.line([(GAUGE_ZERO, top + 9), (bar, top + 9)], BODY, 7)
        canvas.line([(mark, top + 1), (mark, top + 17)], GOAL, 3)
        canvas.text(182, top, f"{real:+.2f}", INK)
        canvas.text(310, top, f"{asked:+.2f}", GOAL)
