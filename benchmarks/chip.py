"""The emulated chip: size and timing; then from blank, through avrdude, to 60 s of `hil run` in real time."""

from benchmarks import FRESH, mock_process, row
from tests.firmware.chip_checks import driving, racing
from tests.firmware.policies import SHAPES, random_policy
from tests.helpers import ROBOTS, command, image_of


def main():
    row("Robot", "Flash", "RAM with stack", "Edges/s, lost", "Overruns", "Jitter", "Load", "From blank")
    for name in ROBOTS:
        fast = racing(name, 10)
        upright = driving(name, 9), driving(name, 9, random_policy(name, **SHAPES["gated"]))
        loads = fast, *upright
        command("train", "--robot", name, "--seed", FRESH)
        with mock_process("--chip", "--robot", name, "--mismatch=0.1", f"--seed={FRESH}") as (port, mock):
            command("flash", "--robot", name, "--port", port, "--yes")
            run = command("run", "policy.npz", "--port", port, "--seconds=60")
        row(
            name,
            image_of(name).flash_bytes,
            max(result["ram_bytes"] for result in upright),
            f"{fast['edges_per_s']:.0f}, {fast['lost_edges']}",
            sum(result["overruns"] for result in loads),
            f"{max(result['jitter_ms'] for result in loads):.3f} ms",
            f"{max(result['load'] for result in loads):.1%}",
            f"{run['robot_seconds']:.0f} s, {mock['falls']} falls, return {run['mean_return']:.0f}",
        )
