"""One module for each command. Its `main` takes the options and returns a Report."""
