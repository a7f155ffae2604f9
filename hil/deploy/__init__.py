"""Putting a policy on the microcontroller, so that the robot balances with no host."""
