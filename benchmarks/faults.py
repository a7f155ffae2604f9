"""Reaction times at the motor outputs, the worst of 5 robots of each profile; then damaged links."""

from benchmarks import FRESH, row
from hil.learn import running, train
from hil.link.messages import Mode
from hil.mock.faults import KINDS, MOUNTINGS
from tests.helpers import ROBOTS, Driver, MotorWatch, mismatched, motors_run_unheld, quiet, reaction

CUT_OFFS = ("i2c_dead", "imu_frozen", "lift", "left_blocked", "right_encoder_loose", "battery_off", "battery_flat")
SAMPLES = [(name, seed) for name in ROBOTS for seed in range(FRESH, FRESH + 5)]


def cut_offs():
    for fault in CUT_OFFS:
        results = []
        for name, seed in SAMPLES:
            mock, env = mismatched(name, seed)
            if env.robot.pins.battery or "battery" not in fault:
                driver = Driver(env)
                driver.drive(10 + 90 * (seed - FRESH))
                results.append(reaction(mock, driver, fault, 3))
        row(fault, f"{max(results)[0]:.3f} s", ", ".join(sorted({cause for _, cause in results})))


def silence():
    holds, offs = [], []
    for name, seed in SAMPLES:
        mock, env = mismatched(name, seed)
        Driver(env).drive(50)
        watch, begun = MotorWatch(mock), mock.time
        mock.inject("host_silent")
        while env.link.next_telemetry().mode == Mode.HOST:
            pass
        holds.append(mock.time - begun)
        mock.advance(11)
        offs.append(watch.off_at - begun)
    row("host_silent", f"hold reported by {max(holds):.3f} s, off by {max(offs):.3f} s", "")


def miswiring():
    faults = [name for name in KINDS if "reversed" in name or "swapped" in name]
    for group in [*([fault] for fault in faults), [f"imu_mounting:{n}" for n in range(len(MOUNTINGS))]]:
        times = []
        for fault in group:
            for name, seed in SAMPLES:
                mock, env = mismatched(name, seed, faults=[fault])
                right = (fault.endswith("encoder_reversed") and env.robot.pins.single_channel) or (
                    "mounting" in fault and MOUNTINGS[int(fault.split(":")[1])] == env.robot.calibration.imu_axes
                )
                if not right:
                    times.append(motors_run_unheld(mock, env))
        row(
            group[0].split(":")[0],
            f"{max(times):.2f} s after the hand has gone",
            f"{times.count(0)} of {len(times)} before",
        )


def damage():
    policy, completed, falls = train("reference", seed=FRESH), 0, 0
    for seed in range(FRESH, FRESH + 10):
        mock, env = mismatched("reference", seed, faults=["noise:0.001"])
        completed += sum(episode.steps == 500 for episode in running.run(env, policy, quiet, episodes=10))
        falls += mock.falls
    row("1 byte in 1,000", f"{completed} of 100 episodes complete", f"{falls} falls")
    holding = stopped = 0
    for seed in range(FRESH, FRESH + 100):
        mock, env = mismatched("reference", seed)
        driver = Driver(env, policy)
        mock.inject("noise:0.05@1")
        driver.drive()
        mock.inject("host_silent")
        mock.advance(3)
        holding += mock.world.motors_on and not mock.falls
        mock.advance(7.1)
        stopped += not mock.world.motors_on
    row("1 byte in 20", f"{holding} of 100 end in hold with no fall", f"{stopped} are off after the time-out")


def main():
    row("Fault", "Worst", "")
    cut_offs()
    silence()
    miswiring()
    damage()
