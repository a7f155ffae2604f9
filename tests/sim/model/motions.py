"""Running the plant by itself."""

from sim.model.dynamics import Turning
from sim.model.plant import Gear, Motion, tick


def at_rest(tilt=0.0, gap=0.0, heading=0.0):
    return Motion((0.0, 0.0, tilt, 0.0), (heading, 0.0), *[Gear(0.0, gap, 0.0, 0.0)] * 2)


def roll(plant, motion, duties, turns=True):
    """The motion after each tick, for each pair of duties."""
    turning, motions = Turning(plant["yaw_inertia"], plant["swing"]) if turns else None, []
    for pair in duties:
        pair = tuple(map(float, pair))
        motions.append(motion := tick(plant, turning, motion, pair, pair, 0.0, 0.0))
    return motions
