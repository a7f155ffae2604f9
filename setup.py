"""Builds the firmware core for the host. Only the mock needs it, so a missing compiler is no error."""

from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildLibrary(build_ext):
    def build_extension(self, ext):
        ext.extra_compile_args = ["/std:c11" if self.compiler.compiler_type == "msvc" else "-std=c11"]
        super().build_extension(ext)

    def get_export_symbols(self, ext):
        return []  # a plain library for ctypes has no module entry point


core = Extension(
    "firmware._host",
    sources=sorted(glob("firmware/core/*.c") + glob("firmware/boards/host/*.c")),
    depends=sorted(glob("firmware/core/*.h") + glob("firmware/boards/*.h")),
    include_dirs=["firmware/core"],
    optional=True,
    py_limited_api=True,
)

setup(
    ext_modules=[core],
    cmdclass={"build_ext": BuildLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
