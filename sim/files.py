"""Reading within a size limit, and writing atomically."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sim.errors import InputError

StrPath = str | os.PathLike[str]


def check_readable(path: StrPath, what: str, limit_bytes: int) -> Path:
    """Refuse anything but a regular file of a sensible size."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"{file}: no such file. Give the path of a {what}.")
    if (size := file.stat().st_size) > limit_bytes:
        raise InputError(f"{file} has {size:,} bytes, and a {what} has at most {limit_bytes:,}. Is it the right file?")
    return file


def check_writable(path: StrPath) -> Path:
    """Refuse an output path before the work is done, not after."""
    file = Path(path)
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give a file name to write to.")
    if not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise InputError(f"Cannot write {file}: {file.parent} is missing or read-only. Choose another path.")
    return file


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    file = check_writable(path).resolve()
    scratch = file.with_name(f".{os.getpid()}.{file.name}")
    try:
        yield scratch
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
