"""How long work says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done


def no_progress(stage: str, share: float) -> None:
    pass
