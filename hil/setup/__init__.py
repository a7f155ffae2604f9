"""Checking and calibrating a newly built robot, from its raw sensors."""
