import os
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))

if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
    sys.exit(f"Usage: python -m benchmarks {{{','.join(NAMES)}}}")
os.environ["OMP_NUM_THREADS"] = "1"
benchmark = import_module(f"benchmarks.{sys.argv[1]}")
print(benchmark.__doc__, flush=True)
with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    benchmark.main(*sys.argv[2:])
