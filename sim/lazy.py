"""Public names that are imported on first use, so that `hil --help` does not wait for numba."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(**modules: str) -> tuple[Callable[[str], Any], list[str]]:
    """A package's `__getattr__` and `__all__`, from the module of each name."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(name)
        return getattr(import_module(modules[name]), name)

    return find, list(modules)
