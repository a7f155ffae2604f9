"""Finding and running avr-gcc and avrdude."""

import shutil
import subprocess
import sys
from pathlib import Path

from sim.errors import RobotError

# Where the Arduino IDE keeps its tools: under the home folder for version 2, in the program's for version 1.
_IDE_HOMES = (".arduino15", "Library/Arduino15", "AppData/Local/Arduino15", "snap/arduino/current/.arduino15")
_IDE_PROGRAMS = ("/Applications/Arduino.app/Contents/Java", "C:/Program Files (x86)/Arduino", "/opt/arduino")
_INSTALL = {
    "linux": "sudo apt install gcc-avr avr-libc avrdude",
    "darwin": "brew tap osx-cross/avr && brew install avr-gcc avrdude",
    "win32": "winget install ArduinoSA.IDE.stable",
}


def find_tool(name: str) -> Path:
    folders = [
        *(
            folder
            for home in _IDE_HOMES
            for folder in sorted((Path.home() / home).glob("packages/arduino/tools/*/*/bin"), reverse=True)
        ),
        *(Path(program, "hardware/tools/avr/bin") for program in _IDE_PROGRAMS),
    ]
    for folder in (None, *folders):
        if found := shutil.which(name, path=folder):
            return Path(found)
    raise RobotError(
        f"{name} is not on PATH or in an Arduino IDE. Install it with "
        f"`{_INSTALL.get(sys.platform, _INSTALL['linux'])}`, or install the IDE's Arduino AVR Boards package."
    )


def run_tool(name: str, *arguments: str | Path, cwd: Path | None = None, advice: str = "") -> str:
    """Returns what the tool printed, and raises with its last words if it fails."""
    tool = find_tool(name)
    settings = tool.parent.parent / "etc" / "avrdude.conf"  # the IDE's avrdude does not find this by itself
    before: list[str | Path] = ["-C", settings] if name == "avrdude" and settings.exists() else []
    done = subprocess.run([tool, *before, *arguments], cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_words = " / ".join([line.strip() for line in done.stderr.splitlines() if line.strip()][-4:])
        raise RobotError(f"{name} failed: {last_words}. {advice}".strip())
    return done.stdout + done.stderr
