"""What is asked of a robot: the signals that it reports, and the tasks made from them."""
