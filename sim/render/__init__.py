"""Showing a state: as a line of text, as a picture, or in a window. x is measured from the goal."""
