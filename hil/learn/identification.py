"""Fitting a profile to recordings, and saying how far the result can be trusted."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hil.learn.prediction import HORIZON_S, TILT, WARM_UP, Segments, X
from hil.learn.shooting import PARAMETERS, Search
from hil.recording.reader import Recording
from sim.errors import InputError
from sim.files import StrPath
from sim.profile import Limits, Robot
from sim.profile_file import ProfileLike, load_robot

SEGMENTS_MIN = 30
BLOCK_S = 1.5  # every fourth such stretch is kept out of the fit, to score it
DOUBT_MAX = 0.12
FITTED_ENVELOPE_SHARE = 0.42  # the default leaves room for a wrong profile, which a fitted one need not
_MEASURED = {
    "link.delay_ms": "determined",
    "sensors.tilt_noise_deg": "effective",
    "sensors.gyro_noise_dps": "effective",
}


@dataclass(frozen=True)
class Finding:
    name: str
    before: float
    after: float
    status: str  # "determined", "effective", or "uncertain" where these data say too little


@dataclass(frozen=True)
class Fit:
    robot: Robot
    findings: list[Finding]
    errors: dict[str, dict[str, float]]  # root mean square after 0.2 s, on data kept out of the fit

    def summary(self) -> dict[str, Any]:
        return {"values": [asdict(finding) for finding in self.findings], "errors": self.errors}

    def note(self) -> str:
        """An opening comment for the fitted profile."""
        lines = ["Fitted to a recording. Mass and wheel radius are as measured; the envelope has less margin."]
        for status in ("determined", "effective", "uncertain"):
            if names := [finding.name for finding in self.findings if finding.status == status]:
                lines.append(f"{status.capitalize()}: {', '.join(names)}")
        return "\n".join(lines)


class TooLittleData(InputError):
    pass


def identify(recordings: Recording | StrPath | Sequence[Recording | StrPath], robot: ProfileLike | None = None) -> Fit:
    """Fit `robot`, by default the first recording's own profile."""
    if isinstance(recordings, str) or not isinstance(recordings, Sequence):
        recordings = [recordings]
    loaded = [Recording.load(recording) for recording in recordings]
    profile = load_robot(robot or loaded[0].robot)
    for recording in loaded:
        recording.check_made_with(profile)
    seen, unseen = _split(Segments.of(loaded), profile.dt)
    search = Search(profile, seen)
    fitted, doubts = search.run()
    fitted = fitted.changed({"sensors.gyro_noise_dps": _gyro_noise_dps(loaded[0])}, clip=True)

    statuses = {
        parameter.name: "uncertain" if doubt > DOUBT_MAX else "determined" if parameter.physical else "effective"
        for parameter, doubt in zip(PARAMETERS, doubts, strict=True)
    }
    before, after = search.profile.values(), fitted.values()
    findings = [
        Finding(name, before[name], float(f"{after[name]:.4g}"), status)
        for name, status in (statuses | _MEASURED).items()
    ]
    values = {finding.name: finding.after for finding in findings}
    if profile.limits.envelope_share == Limits().envelope_share:  # a user's own choice stands
        values["limits.envelope_share"] = FITTED_ENVELOPE_SHARE
    fitted = profile.changed(values)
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


def _gyro_noise_dps(recording: Recording) -> float:
    """From the quietest stretches, where fourth differences hold little but the noise, 70 times its variance."""
    squares = np.diff(recording.ticks["theta_dot"], 4) ** 2 / 70
    stretches = squares[: len(squares) // 20 * 20].reshape(-1, 20).mean(1)
    quietest = np.sort(stretches[stretches > 0])[:5]
    return float(np.degrees(np.sqrt(quietest.mean()))) if quietest.size else 0.0


def _split(segments: Segments, dt: float) -> tuple[Segments, Segments]:
    """Those to fit, and those to score, with no row in both."""
    phase, margin = segments.times / BLOCK_S % 4, (HORIZON_S + WARM_UP * dt) / BLOCK_S
    seen, unseen = segments.where((phase > margin) & (phase < 3 - margin)), segments.where(phase >= 3)
    if len(seen) < SEGMENTS_MIN or not len(unseen):
        raise TooLittleData(
            "The recording has too little unbroken time under host control to fit. "
            "Record 10 s or more with `hil run`, or let `hil finetune` make its own."
        )
    return seen, unseen
