"""Encoder edges for each metre, in two ways: along a ruler, and against the gyro in a turn on the spot."""

import numpy as np

from hil.link.messages import TEST_DUTY_MAX, Prompt
from hil.setup.bench import Bench, Reading
from hil.setup.mounting import Mounting

TURN_RAD = 0.14  # to each side: a light hand gives way this far before the tyres slip
TURNS = 4
TURN_RAMP_PER_S = 100  # duty
TURN_RAD_S = 0.4  # the duty stops rising at this rate of turn
TURN_S = 3.0  # enough to cross the widest dead band and turn
LOADED_RAD = 0.1  # only this last part of a turn counts: until the middle, the hand's own spring may drive it
TURNS_APART = 0.1  # turns that differ by more than this share have slipped
BEGUN_SHARE = 0.1  # of the expected edges, so that a count that is 4 times too high, and a skid, still get there
STOPPED_SHARE = 0.03  # of the edges so far
STOPPED_S = 1.5
CRAWL_SHARE = 0.05  # of the roll's fastest speed


def edges_by_ruler(bench: Bench, distance_m: float) -> float:
    """Too few if the tyres skid, as they do when a hand pushes high gears briskly."""
    robot = bench.robot
    bench.ask(
        f"Keeping it upright and pressing down a little, roll it slowly forward by {distance_m:g} m along a ruler, "
        "and hold it there.",
        Prompt.ROLL,
        distance_m,
    )
    with bench.logging() as readings:

        def arrived(window: list[Reading]) -> bool:
            in_all, lately = (np.abs(np.sum([r.moved for r in part], axis=0)) for part in (readings, window))
            begun = in_all.min() * robot.metres_per_edge > BEGUN_SHARE * distance_m
            return bool(begun and lately.max() < STOPPED_SHARE * in_all.min())

        bench.wait("rolled with its wheels turning, and then held still,", arrived, STOPPED_S)
    edges = np.array([reading.moved for reading in readings])
    if robot.pins.single_channel:  # where a trembling hand adds edges too, so a crawl does not count
        speeds = np.convolve(edges.mean(1), np.ones(9) / 9, "same")
        edges = edges[speeds > CRAWL_SHARE * speeds.max()]
    return float(np.abs(edges.sum(0)).mean() / distance_m)


def edges_by_turning(bench: Bench, mounting: Mounting) -> float | None:
    """The motors do the work here, so high gears cause no skid. It is only as right as `wheels.track_m`."""
    bench.ask("Keep holding it lightly. It will turn a little to each side.", Prompt.UPRIGHT)
    bench.rest("held upright", mounting.is_upright)
    found, heading = [], 0.0
    for turn in range(TURNS + 1):
        way = (-1) ** turn
        yaws, edges = _turn(bench, mounting, way, TURN_RAD - way * heading)
        heading += way * yaws[-1]
        rolling = yaws > yaws[-1] - LOADED_RAD
        if turn and yaws[-1] > 2 * LOADED_RAD and rolling.sum() > 2:  # the first begins in the middle, so it is short
            found.append(np.polyfit(yaws[rolling], edges[rolling], 1)[0] / bench.robot.wheels.track_m)
    bench.coast()
    if len(found) < TURNS or np.std(found) > TURNS_APART * np.median(found):
        return None
    return float(np.median(found))


def _turn(bench: Bench, mounting: Mounting, way: int, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Turn left (1) or right (-1). Returns the angle and the edges of both wheels so far, for each step."""
    robot, duty, rate = bench.robot, 0.0, 0.0
    wiring = robot.calibration
    signs = way * np.multiply(wiring.motor_signs, (1, -1) if wiring.motors_swapped else (-1, 1))
    yaws, edges = [0.0], [np.zeros(2)]
    while yaws[-1] < angle and len(yaws) < bench.steps(TURN_S):
        duty = min(duty + TURN_RAMP_PER_S * robot.dt * (rate < TURN_RAD_S), TEST_DUTY_MAX)
        reading = bench.drive((int(signs[0] * duty), int(signs[1] * duty)))
        rate = way * mounting.axes[2] @ (reading.gyro - bench.gyro_bias)
        yaws.append(yaws[-1] + rate * robot.dt)
        edges.append(edges[-1] + reading.moved)
    if robot.pins.single_channel:
        return np.array(yaws), np.sum(edges, axis=1)
    counting = np.multiply(wiring.encoder_signs, (1, -1) if wiring.encoders_swapped else (-1, 1))
    return np.array(yaws), way * np.array(edges) @ counting
