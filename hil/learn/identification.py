"""Fitting a profile to recordings, by multiple shooting over 0.2 s segments."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import median_abs_deviation

from hil.learn.prediction import HORIZON_S, RATE, TILT, WARM_UP, Segments, X
from hil.recording.reader import Recording
from sim.errors import InputError
from sim.files import StrPath
from sim.profile import Limits, Robot
from sim.profile_file import ProfileLike, load_robot

SEGMENTS_MIN = 30
BLOCK_S = 1.5  # every fourth such stretch is kept out of the fit, to score it
ERROR_SIZES = (0.002, 0.006, 0.08)  # of x, tilt and tilt rate, that count alike
FITTED_ENVELOPE_SHARE = 0.42  # the default leaves room for a wrong profile, which a fitted one need not
PRIOR = 0.2  # the pull towards the profile, which only matters where the data are silent


@dataclass(frozen=True)
class _Parameter:
    """Searched in steps of `unit`; with none, as a factor between `low` and `high` of the profile's value."""

    name: str
    low: float
    high: float
    unit: float | None = None
    physical: bool = False  # duty and motion fix it; the others also stand in for mass and for each other


_PARAMETERS = (
    _Parameter("body.com_height_m", 0.4, 3),
    _Parameter("body.inertia_kgm2", 0.5, 2),
    _Parameter("motor.rotor_inertia_kgm2", 0.5, 2),
    _Parameter("motor.stall_torque_nm", 0.25, 2.5),
    _Parameter("motor.no_load_rpm", 0.5, 2, physical=True),
    _Parameter("motor.friction_nm", 0, 0.3, unit=0.03),
    _Parameter("motor.backlash_deg", 0.3, 6, unit=3),
    _Parameter("calibration.dead_band", 0, 0.7, unit=0.2, physical=True),
    _Parameter("calibration.balance_point_deg", -15, 15, unit=4, physical=True),
)


@dataclass(frozen=True)
class Finding:
    name: str
    before: float
    after: float
    spread: float | None  # half of the difference between fits to the early and the late data
    status: str  # "determined", "effective", or "uncertain" where those two fits disagree


@dataclass(frozen=True)
class Fit:
    robot: Robot
    findings: list[Finding]
    errors: dict[str, dict[str, float]]  # root mean square after 0.2 s, on data kept out of the fit

    def summary(self) -> dict[str, Any]:
        return {"values": [asdict(finding) for finding in self.findings], "errors": self.errors}

    def note(self) -> str:
        """An opening comment for the fitted profile."""
        by_status = {
            finding.status: [f.name for f in self.findings if f.status == finding.status] for finding in self.findings
        }
        lines = (f"{status.capitalize()}: {', '.join(names)}" for status, names in by_status.items())
        return "\n".join(
            ["Fitted to a recording. Mass and wheel radius are as measured; the envelope has less margin.", *lines]
        )


class TooLittleData(InputError):
    pass


def identify(recordings: Recording | StrPath | Sequence[Recording | StrPath], robot: ProfileLike | None = None) -> Fit:
    """Fit `robot`, by default the first recording's own profile."""
    several = isinstance(recordings, Sequence) and not isinstance(recordings, str)
    loaded = [Recording.load(one) for one in (recordings if several else [recordings])]  # type: ignore[union-attr,arg-type]
    profile = load_robot(robot or loaded[0].robot)
    for recording in loaded:
        if (
            recording.robot.dt != profile.dt
            or abs(recording.robot.metres_per_edge / profile.metres_per_edge - 1) > 0.02
        ):
            raise InputError(f"{recording.folder} was recorded with another rate, wheel or encoder. Record again.")
    segments = Segments.of(loaded)
    phase = segments.times / BLOCK_S % 4
    margin = (HORIZON_S + WARM_UP * profile.dt) / BLOCK_S
    unseen, seen = segments.where(phase >= 3), segments.where((phase > margin) & (phase < 3 - margin))
    if len(seen) < SEGMENTS_MIN or not len(unseen):
        raise TooLittleData(
            "The recording has too little unbroken time under host control to fit. "
            "Record 10 s or more with `hil run`, or let `hil finetune` make its own."
        )

    search = _Search(profile, seen)
    best = search.best()
    early = seen.times < np.median(seen.times)
    halves = [search.robot(search.refine(best, seen.where(half)).x).values() for half in (early, ~early)]
    fitted = search.robot(best)
    fitted = fitted.changed(_measured(fitted, seen), clip=True)
    if profile.limits.envelope_share == Limits().envelope_share:  # a user's own choice stands
        fitted = fitted.changed({"limits.envelope_share": FITTED_ENVELOPE_SHARE})
    fitted = fitted.changed({name: float(f"{value:.4g}") for name, value in _changes(profile, fitted).items()})

    before, after = search.profile.values(), fitted.values()
    findings = []
    for parameter in _PARAMETERS:
        name = parameter.name
        spread = abs(halves[0][name] - halves[1][name]) / 2
        agreed = spread < 0.15 * (parameter.unit or after[name])
        status = "uncertain" if not agreed else "determined" if parameter.physical else "effective"
        findings.append(Finding(name, before[name], after[name], spread, status))
    findings.append(Finding("link.delay_ms", before["link.delay_ms"], after["link.delay_ms"], None, "determined"))
    for name in ("sensors.tilt_noise_deg", "sensors.gyro_noise_dps"):
        findings.append(Finding(name, before[name], after[name], None, "effective"))
    return Fit(fitted, findings, prediction_errors(unseen, profile, fitted))


def prediction_errors(segments: Segments, profile: Robot, fitted: Robot) -> dict[str, dict[str, float]]:
    """The unfitted profile is given the balance point that hold had learned, as it is on the robot."""
    at_the_end = {
        "profile": segments.errors(profile, segments.balance_points)[:, -1],
        "fitted": segments.errors(fitted)[:, -1],
        "no_change": segments.rows[:, WARM_UP] - segments.rows[:, -1],
    }
    return {
        quantity: {model: float(np.sqrt(np.mean(errors[:, column] ** 2))) for model, errors in at_the_end.items()}
        for quantity, column in (("position_m", X), ("tilt_rad", TILT))
    }


class _Search:
    def __init__(self, profile: Robot, segments: Segments) -> None:
        self.profile = profile.changed(
            {
                "body.inertia_kgm2": profile.body.inertia,
                "motor.rotor_inertia_kgm2": profile.motor.rotor_inertia,
            },
            clip=True,
        )
        self._segments, self._values = segments, self.profile.values()
        self._low, self._high = np.array(
            [(p.low / p.unit, p.high / p.unit) if p.unit else np.log([p.low, p.high]) for p in _PARAMETERS]
        ).T
        learned = {"calibration.balance_point_deg": math.degrees(np.median(segments.balance_points))}
        self._prior = np.array([(self._values | learned)[p.name] / p.unit if p.unit else 0.0 for p in _PARAMETERS])

    def robot(self, point: np.ndarray) -> Robot:
        values = {
            p.name: value * p.unit if p.unit else self._values[p.name] * math.exp(value)
            for p, value in zip(_PARAMETERS, point, strict=True)
        }
        friction_max = 0.45 * max(values["motor.stall_torque_nm"], 0.02)
        values["motor.friction_nm"] = min(values["motor.friction_nm"], friction_max)
        return self.profile.changed(values, clip=True)

    def best(self) -> np.ndarray:
        """A wide dead band and a weak motor look alike from afar, so start near each."""
        starts = [
            self._prior + [shift.get(p.name, 0.0) for p in _PARAMETERS]
            for shift in ({}, {"calibration.dead_band": 0.8}, {"motor.stall_torque_nm": -0.5})
        ]
        return np.asarray(min((self.refine(start, self._segments) for start in starts), key=lambda fit: fit.cost).x)

    def refine(self, start: np.ndarray, segments: Segments) -> Any:
        def residuals(point: np.ndarray) -> np.ndarray:
            errors = segments.errors(self.robot(point))[:, WARM_UP + 1 :] / ERROR_SIZES
            return np.append(errors, PRIOR * math.sqrt(len(segments)) * (point - self._prior))

        def jacobian(point: np.ndarray) -> np.ndarray:
            # Wide differences, which see past the steps that friction and backlash put in the errors.
            return np.column_stack(
                [(residuals(point + h) - residuals(point - h)) / 0.06 for h in 0.03 * np.eye(len(point))]
            )

        start = np.clip(start, self._low + 1e-3, self._high - 1e-3)
        return least_squares(
            residuals,
            start,
            jacobian,
            (self._low, self._high),
            loss="soft_l1",
            ftol=1e-3,
            xtol=1e-3,
            max_nfev=25,
        )


def _measured(robot: Robot, segments: Segments) -> dict[str, float]:
    """The values that need no search."""
    errors = segments.errors(robot)
    # White noise on one reading pushes two successive one-step errors in opposite directions.
    gyro_variance = -np.median(errors[:, WARM_UP, RATE] * errors[:, WARM_UP - 1, RATE])
    # Each segment's own best balance point scatters as the tilt estimate's error does.
    nudge = 0.003
    moved = segments.errors(robot, math.radians(robot.calibration.balance_point_deg) + nudge)
    residual, slope = (part[:, WARM_UP + 1 :] / ERROR_SIZES for part in (errors, (moved - errors) / nudge))
    offsets = (residual * slope).sum((1, 2)) / (slope * slope).sum((1, 2))
    return {
        "link.delay_ms": float(np.median(segments.delays_ms)),
        "sensors.gyro_noise_dps": max(math.degrees(math.sqrt(max(gyro_variance, 0))), 0.05),
        "sensors.tilt_noise_deg": math.degrees(median_abs_deviation(offsets, scale="normal")),
    }


def _changes(before: Robot, after: Robot) -> dict[str, float]:
    old = before.values()
    return {name: value for name, value in after.values().items() if value != old[name]}
