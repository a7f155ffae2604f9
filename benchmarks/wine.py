"""The Windows wheel under Wine, with the mock in real time on a COM port. Argument: a Windows python.exe."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

from benchmarks import mock_process, row
from benchmarks.install import PIP, cloned, run
from sim.model.profile_file import load_profile, save_profile

# Zig's own Windows program cannot lock its cache under Wine, so the Linux one builds for Windows.
ZIG = sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-s"
FOLDER = Path("My robot Ω")  # with a space, and a letter beyond the Windows code page
WINE = {
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",  # NumPy needs the C library that comes with Python
}

# What Wine 8 lacks or does otherwise. None of it changes our own code.
RANDOM_NUMBERS = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) { return SystemFunction036(to, size); }
"""
SYSTEM_CALLS = "import sys, _winapi; del _winapi.CopyFile2; sys.modules['_wmi'] = None"  # Python can do without
SERIAL_PORTS = """
import types
sys.modules["serial.tools.list_ports_windows"] = types.SimpleNamespace(comports=lambda include_links=False: [])
import serial.win32
serial.win32.ERROR_OPERATION_ABORTED = 1460  # how Wine reports that a read has timed out
"""


def wine(*command, **settings):
    return run("wine", *command, env=os.environ | {"PYTHONPATH": ""}, **settings)


def windows_wheel(clone):
    cross = {"CC": shlex.join(ZIG), "_PYTHON_HOST_PLATFORM": "win-amd64"}
    run(sys.executable, "-m", "build", "--wheel", clone, "--outdir=dist", env=os.environ | cross)
    built, names = next(Path("dist").glob("*.whl")), ("_host.abi3.so", "_host.pyd")
    with zipfile.ZipFile(built) as source, zipfile.ZipFile(built.name, "w") as wheel:
        for name in source.namelist():
            content = source.read(name)
            wheel.writestr(name.replace(*names), content.decode().replace(*names) if "RECORD" in name else content)
    return built.name


def install(python):
    wheel = windows_wheel(cloned())
    wine("winecfg", "-v", "win10")
    Path("random.c").write_text(RANDOM_NUMBERS)
    run(*ZIG, "-shared", "random.c", "-ladvapi32", "-o", "prefix/drive_c/windows/system32/bcryptprimitives.dll")
    wine(python, "-c", f"{SYSTEM_CALLS}; import venv; venv.create('venv')")
    (at_start := Path("venv/Lib/site-packages/sitecustomize.py")).write_text(SYSTEM_CALLS)
    wine("venv/Scripts/python.exe", "-m", "ensurepip", "--default-pip")
    wine("venv/Scripts/pip.exe", "install", *PIP, wheel)
    row("pip install", "done")
    at_start.write_text(SYSTEM_CALLS + SERIAL_PORTS)


def hil(arguments, *shown):
    FOLDER.mkdir(exist_ok=True)
    command = Path("venv/Scripts/hil.exe").resolve(), *arguments.split(), "--yes", "--json"
    result = json.loads(wine(*command, cwd=FOLDER))
    row(f"hil {arguments}", ", ".join(f"{name} {result[name]}" for name in shown) or "done")


def on_the_mock():
    hil("init reference")
    hil("run lqr --port mock://?worn=1&seed=1 --seconds 10", "falls")
    hil("plot")


def on_a_com_port():
    profile = FOLDER / "robot.toml"  # Wine cannot give a pseudo-terminal the usual 250000 baud
    save_profile(load_profile(profile).changed({"link.baud": 115_200}), profile)
    with mock_process(f"--robot={profile}") as (port, mock):
        wine("reg", "add", r"HKLM\Software\Wine\Ports", "/f", "/v", "COM3", "/d", port)
        run("wineserver", "--wait")  # it reads the ports when it starts
        hil("doctor --port COM3 --report report.json", "ok")
        hil("run lqr --port COM3 --seconds 10", "falls")
    row("The mock's own count", f"falls {mock['falls']}")


def main(python):
    os.environ.update(WINE, WINEPREFIX=str(Path("prefix").resolve()))
    print(wine("--version"), wine(python, "--version"))
    try:
        install(python)
        on_the_mock()
        on_a_com_port()
        hil("demo", "falls", "stands_alone")
    finally:
        subprocess.run(["wineserver", "--kill"])  # only this prefix's
