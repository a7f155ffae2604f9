"""System identification: moving the robot, and fitting its profile to the recording."""
