"""Building the firmware for a profile's pins, and getting it onto an ATmega328P."""
