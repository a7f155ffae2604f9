import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.model.motors import BOTH, DUTY_MAX, Drive, duty_to_share, force_to_duty

drives = st.floats(0, 0.7).map(lambda dead_band: Drive.of(sim.load_profile("reference"))._replace(dead_band=dead_band))
forces, speeds, volts = st.floats(-50, 50), st.floats(-2, 2), st.floats(0, 20)


@given(drives, forces, forces, speeds, volts)
def test_duty_is_bounded_odd_and_never_falls_with_more_force(drive, one, other, speed, battery):
    less, more = (force_to_duty(drive, BOTH, force, speed, 0.0, battery) for force in sorted((one, other)))
    assert -DUTY_MAX <= less <= more <= DUTY_MAX
    assert force_to_duty(drive, BOTH, -min(one, other), -speed, 0.0, battery) == -less


@given(drives, st.floats(-8, 8), st.floats(0.06, 0.2), st.floats(10, 13))
def test_the_listed_motor_gives_the_force_that_was_asked_for(drive, force, speed, battery):
    motor_volts = duty_to_share(force_to_duty(drive, BOTH, force, speed, 0.0, battery), drive.dead_band) * battery
    rpm = speed / 0.0325 * 9.5493
    torque = 0.34 * (motor_volts / 12 - rpm / 280) - 0.012
    assert 2 * torque / 0.0325 == pytest.approx(force, abs=0.05 / (1 - drive.dead_band))
