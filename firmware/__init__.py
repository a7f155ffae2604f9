"""The C sources, shipped with the package so that `hil flash` can build them anywhere."""

from pathlib import Path

ROOT = Path(__file__).parent
