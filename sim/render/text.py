"""A scene as one line."""

import math

from sim.model.profile import Profile, RobotProfile
from sim.render.scene import Scene

COLUMNS = 41


def half_width_m(profile: Profile) -> float:
    """How much floor to show on each side of the goal."""
    if isinstance(profile, RobotProfile):
        return max(0.45, 2.6 * (profile.body.height_m + profile.wheels.radius_m))
    return max(2.4, 4.8 * profile.cart.half_length_m)


def text_line(profile: Profile, scene: Scene) -> str:
    x, tilt, force = scene.x, scene.theta, scene.force
    body = "/" if tilt > 0.05 else "\\" if tilt < -0.05 else "|"
    if scene.steers:
        return (
            f"{body} tilt {math.degrees(tilt):+5.1f} deg  "
            f"speed {scene.x_dot:+.2f} m/s (asked {scene.speed_command:+.2f})  "
            f"turn {scene.turn_rate:+.2f} rad/s (asked {scene.turn_command:+.2f})  "
            f"heading {math.degrees(scene.heading):+4.0f} deg  {math.hypot(*scene.on_floor):.2f} m from home"
        )
    floor = ["_"] * COLUMNS
    floor[COLUMNS // 2] = "+"
    at = round((x / half_width_m(profile) + 1) * (COLUMNS // 2))
    floor[min(max(at, 0), COLUMNS - 1)] = body
    return f"{''.join(floor)}  x {x:+.2f} m  tilt {math.degrees(tilt):+5.1f} deg  force {force:+5.1f} N"
