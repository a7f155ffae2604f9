import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from hil import InputError
from hil.link.messages import Cause, Flag, Mode, Telemetry
from hil.robot.safety import Safety

SAFETY = Safety(sim.load_profile("reference").changed({"limits.force_rate_n_s": 200}))
counts, byte = st.integers(-32767, 32767), st.integers(0, 255)
states = st.builds(
    Telemetry,
    *[st.just(1)] * 2,
    *[counts] * 6,
    st.just(0),
    st.integers(0, 65535),
    st.integers(0, 3),
    *[byte] * 4,
    st.just(0),
)
CALM = Telemetry(*[0] * len(Telemetry._fields))._replace(
    episode=1, mode=Mode.HOST, flags=Flag.CONFIGURED, battery_mv=11000
)


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(-10, 10), states)
def test_any_action_in_any_state_stays_within_the_limits(action, before, state):
    force, duty = SAFETY.command([action], before, state)
    assert abs(force) <= 10 + 1e-9
    assert abs(force - before) <= 4 + 1e-9
    assert abs(duty) <= 255
    if abs(action) <= 10 and abs(action - before) <= 4:
        assert force == pytest.approx(action)


@pytest.mark.parametrize("action", [math.nan, math.inf, [1, 2], []])
def test_what_is_not_a_number_is_refused(action):
    with pytest.raises(InputError):
        SAFETY.command(action, 0.0, CALM)


@given(states)
def test_an_episode_goes_on_only_under_host_control_and_every_ending_has_advice(state):
    ending = SAFETY.ending(state, 1, 10)
    if ending is None:
        assert state.mode == Mode.HOST
        assert abs(state.tilt) <= 3500
    else:
        assert ending.cause.count(". ") >= 1


@pytest.mark.parametrize(
    ("change", "name", "terminated"),
    [
        ({"tilt": 4000}, "tilt", True),
        ({"speed": -3000}, "speed", True),
        ({"x": 4500}, "travel", True),
        ({"tilt": 2000, "tilt_rate": 3000}, "envelope", True),
        ({"mode": Mode.HOLD, "cause": Cause.ENVELOPE}, "envelope", True),
        ({"mode": Mode.FAULT, "cause": Cause.FALL}, "fall", True),
        ({"mode": Mode.HOLD, "cause": Cause.LATE}, "late", False),
        ({"mode": Mode.HOLD, "episode": 0}, "late", False),
        ({"mode": Mode.FAULT, "cause": Cause.IMU}, "imu", False),
        ({"mode": Mode.OFF, "flags": 0}, "restarted", False),
    ],
)
def test_limits_terminate_and_faults_truncate(change, name, terminated):
    ending = SAFETY.ending(CALM._replace(**change), 1, 10)
    assert (ending.cause.split(":")[0], ending.terminated) == (name, terminated)
