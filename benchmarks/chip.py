"""The emulated chip: size and timing; then from blank, through avrdude, to 60 s of `hil run` in real time."""

from benchmarks import FRESH, mock_process, row
from tests.firmware.chip_checks import balancing, racing
from tests.helpers import ROBOTS, command, image_of


def main():
    row("Robot", "Flash", "RAM with stack", "Edges/s, lost", "Overruns", "Jitter", "Load", "From blank")
    for name in ROBOTS:
        fast, upright = racing(name, 10), balancing(name, 9)
        command("train", "--robot", name, "--seed", FRESH)
        with mock_process("--chip", "--robot", name, "--mismatch=0.1", f"--seed={FRESH}") as (port, mock):
            command("flash", "--robot", name, "--port", port, "--yes")
            run = command("run", "policy.npz", "--port", port, "--seconds=60")
        row(
            name,
            image_of(name).flash_bytes,
            upright["ram_bytes"],
            f"{fast['edges_per_s']:.0f}, {fast['lost_edges']}",
            fast["overruns"] + upright["overruns"],
            f"{max(fast['jitter_ms'], upright['jitter_ms']):.3f} ms",
            f"{max(fast['load'], upright['load']):.1%}",
            f"{run['robot_seconds']:.0f} s, {mock['falls']} falls, return {run['mean_return']:.0f}",
        )
