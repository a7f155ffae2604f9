"""The exceptions of the project. Every message gives the cause and the remedy."""


class BalanceError(Exception):
    """The root of everything raised on purpose."""


class InputError(BalanceError, ValueError):
    """A file, an option or an argument is wrong. Commands exit with 2."""


class RobotError(BalanceError, RuntimeError):
    """The robot or the job failed. Commands exit with 1."""


class LinkError(RobotError, ConnectionError):
    """The port cannot be opened, or the robot does not answer on it."""
