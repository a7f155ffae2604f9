"""Compilation with numba: cached on disk, and announced when the cache is cold."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-add and reciprocals, but NaN keeps its meaning.
_OPTIONS = {"fastmath": {"contract", "arcp", "nsz"}, "error_model": "numpy"}

# numba notices an edit to a kernel's own file only, so the cache is also keyed on every callee's.
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))


def kernel(function: F) -> F:
    """Compile a function that Python or other compiled code calls."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return cast(F, numba.njit(cache=True, forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith(("sim.", "hil.")):
            self.said = True
            print("Compiling the simulation. This takes some seconds, the first time only.", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
