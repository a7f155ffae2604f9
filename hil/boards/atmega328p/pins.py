"""Which pin maps an ATmega328P can serve, and the header that compiles one in."""

from sim.errors import InputError
from sim.model.profile import Pins

NO_PIN = 255
PWM_PINS = ("D3", "D5", "D6", "D9", "D10", "D11")
_TAKEN = {"D0": "the serial link", "D1": "the serial link", "A4": "the IMU's I2C", "A5": "the IMU's I2C"}


def pin_numbers(pins: Pins) -> dict[str, int]:
    """Arduino's number for each role. Refuses a map that the chip cannot serve."""
    users = dict(_TAKEN)
    for role, pin in pins:
        if pin is None:
            continue
        if pin in users:
            reason = f"which is taken by {users[pin]}. Move one of them"
        elif role.endswith("_pwm") and pin not in PWM_PINS:
            reason = f"which has no PWM. Use one of {', '.join(PWM_PINS)}"
        elif role == "battery" and not pin.startswith("A"):
            reason = "which cannot measure a voltage. Use A0 to A3, A6 or A7"
        elif role != "battery" and pin in ("A6", "A7"):
            reason = "which is an analogue input only. Use D2 to D13, or A0 to A3"
        elif role.endswith(("_a", "_b")) and pin == "D13":
            reason = "which the bootloader drives to blink its LED, against the encoder's output. Use another"
        else:
            users[pin] = f"pins.{role}"
            continue
        raise InputError(f"pins.{role} is {pin}, {reason}.")
    return {role: NO_PIN if pin is None else int(pin[1:]) + 14 * (pin[0] == "A") for role, pin in pins}
