"""The layout's rules: no import cycles, and one table of signals."""

import ast
import graphlib
import re

import pytest

from sim.tasks.signals import SIGNALS
from tests.helpers import ROOT


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_of(path): path for package in ("sim", "hil") for path in (ROOT / package).rglob("*.py")}


def imports(node):
    """Those inside functions count too. Those for type checking alone do not."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield from (
                name if (name := f"{child.module}.{one.name}") in MODULES else child.module for one in child.names
            )
        elif isinstance(child, ast.Import):
            yield from (one.name for one in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


def test_no_python_module_imports_itself_by_any_way():
    graph = {name: set(imports(ast.parse(path.read_text()))) & MODULES.keys() for name, path in MODULES.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULES.keys()
    assert not [name for name, used in graph.items() if name.startswith("sim") and any("hil" in one for one in used)]


def test_no_c_header_includes_itself_by_any_way():
    headers = {path.name: path for path in (ROOT / "firmware").rglob("*.h")}
    graph = {name: re.findall(r'#include "(?:.*/)?(.+)"', path.read_text()) for name, path in headers.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= headers.keys()


@pytest.mark.parametrize("name", [signal.name for signal in SIGNALS])
def test_each_signal_is_computed_by_one_line_on_each_side(name):
    assert (ROOT / "sim/envs/robots.py").read_text().count(f"table[ROW.{name}, i] =") == 1
    assert (ROOT / "firmware/core/signals.c").read_text().count(f"[INPUT_{name.upper()}] =") == 1
