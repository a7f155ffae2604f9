"""The firmware behind a serial port, with a world to stand in and faults to suffer."""
