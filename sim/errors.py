"""The exceptions of the project. Every message gives the cause and the remedy."""

from numbers import Real


class BalanceError(Exception):
    """The root of everything raised on purpose."""


class InputError(BalanceError, ValueError):
    """A file, an option or an argument is wrong. Commands exit with 2."""


class RobotError(BalanceError, RuntimeError):
    """The robot or the job failed. Commands exit with 1."""


class LinkError(RobotError, ConnectionError):
    """The port cannot be opened, or the robot does not answer on it."""


def require_within(settings: object, **ranges: tuple[float, float]) -> None:
    """Refuse a field of `settings` that is not a number within its range."""
    for name, (low, high) in ranges.items():
        value = getattr(settings, name)
        if not (isinstance(value, Real) and low <= float(value) <= high):
            raise InputError(f"{type(settings).__name__}.{name} is {value!r}, but must be {low:g} to {high:g}.")
