"""Measuring what the profile's [calibration] section holds."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hil.causes import RESTARTED, describe
from hil.link.messages import TILT_SCALE, Mode
from hil.setup import doctor, survey
from hil.setup.bench import Bench
from hil.stand import SETTLE_S, STAND_UP_S, Stand
from sim.errors import RobotError

ROLL_M = 0.5
RULER_ERROR = 0.04  # a count this close to the profile's confirms it; the listing's figure is then the exact one
BALANCE_S = 6.0


def calibrate(bench: Bench, distance_m: float = ROLL_M) -> Iterator[dict[str, Any]]:
    """Yields values by dotted name after each stage, so that a later failure loses none. It ends holding."""
    for check in (doctor.check_imu(bench), doctor.check_battery(bench)):
        if not check.ok:
            raise RobotError(f"{check.name}: {check.words}")
    mounting = survey.find_mounting(bench)
    channels = survey.find_channels(bench, mounting)
    for check in doctor.dead_parts(channels):
        raise RobotError(f"{check.name}: {check.words}")
    by_encoder = sorted(channels, key=lambda channel: channel.encoder or 0)
    yield _adopt(
        bench,
        imu_axes=list(survey.imu_axes(mounting)),
        motor_signs=[channel.motor_sign for channel in channels],
        encoder_signs=[channel.encoder_sign for channel in by_encoder],
        motors_swapped=channels[0].side == 1,
        encoders_swapped=by_encoder[0].side == 1,
    )

    edges, stated = survey.find_edges_per_turn(bench, distance_m), bench.robot.calibration.edges_per_turn
    low, high = bench.robot.bounds("calibration.edges_per_turn")
    if not low <= edges <= high:
        raise RobotError(
            f"That gives {edges:.0f} edges a turn, which cannot be. Check the distance and wheels.radius_m."
        )
    yield _adopt(bench, edges_per_turn=round(edges if abs(edges / stated - 1) > RULER_ERROR else stated))
    yield _adopt(bench, dead_band=round(float(np.clip(survey.find_dead_band(bench), 0, 0.7)), 3))
    yield _adopt(bench, balance_point_deg=round(float(np.clip(_balance_point_deg(bench), -15, 15)), 2))


def _adopt(bench: Bench, **found: Any) -> dict[str, Any]:
    values = {f"calibration.{name}": value for name, value in found.items()}
    bench.robot = bench.robot.changed(values)
    return values


def _balance_point_deg(bench: Bench) -> float:
    link = bench.link
    link.configure(bench.robot)
    Stand(link, bench.say, lambda: link.configure(bench.robot)).settle(STAND_UP_S, SETTLE_S)
    bench.say("Finding the balance point.")
    states = []
    for _ in range(round(BALANCE_S / bench.robot.dt)):
        states.append(state := link.next_state())
        if state.mode != Mode.HOLD:
            raise RobotError(describe(state.cause) if state.mode == Mode.FAULT else RESTARTED)
    return math.degrees(np.mean([state.balance_point for state in states[len(states) // 3 :]]) / TILT_SCALE)
