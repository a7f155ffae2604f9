"""The task on real robots: the host's limits and drive mapping, the link's delay, the plant, the sensors."""

from typing import Any

import numpy as np

from sim.envs.batch import Batch, Mask
from sim.jit import kernel
from sim.model import noise
from sim.model.limits import BREACH_CAUSES, Envelope, breach, force_bound, force_step, limit_force
from sim.model.motors import TICK_S, Drive, force_to_duty
from sim.model.plant import Motion, rim_mass, tick
from sim.model.profile import RobotProfile
from sim.model.randomise import Spread, draw_plants
from sim.model.sensors import sense, wander
from sim.tasks import task
from sim.tasks.task import Array

POOL = 2048  # plants drawn at each seeding; every episode takes one of them
IN_FLIGHT = 8  # commands remembered, which covers the longest delay at the fastest rate
SETTLED = (0.0, 0.07, 0.025, 0.4)  # how far from rest hold leaves the robot

_CAUSES = np.array(BREACH_CAUSES, object)
_DRIVERS = np.array(["hold", "host"], object)
_COPY = np.dtype(
    [
        ("plant", np.int64),
        ("breach", np.int64),
        ("body", np.float64, 4),
        ("seen", np.float64, 4),
        ("sent", np.float64, IN_FLIGHT),  # duties, newest first
        *((name, np.float64) for name in ("rotor_speed", "gap", "duty", "tilt_error", "goal")),
    ]
)


@kernel
def _step_all(
    c: Any, plants: Any, copies: Any, counters: Any, steps: Any, limit: int, applied: Any, forces: Any,
    observations: Any, rewards: Any, terminated: Any, truncated: Any,
) -> bool:  # fmt: skip
    if not task.all_finite(forces):
        return False
    drive, envelope = Drive(c[0], c[1], c[2], c[3], c[4]), Envelope(c[5], c[6], c[7], c[8], c[9], c[10])
    force_max, force_change, ticks = c[11], c[12], int(c[13])
    for i in range(len(forces)):
        s = copies[i]
        p = plants[s.plant]
        seen = s.seen[0], s.seen[1], s.seen[2], s.seen[3]
        applied[i] = limit_force(forces[i], applied[i], force_max, force_change)
        for k in range(IN_FLIGHT - 1, 0, -1):
            s.sent[k] = s.sent[k - 1]
        s.sent[0] = force_to_duty(drive, applied[i], seen[1], seen[3], p.battery_v)

        counters[i] += 2
        s.tilt_error = wander(p, s.tilt_error, noise.normal(counters[i]), ticks * TICK_S)
        gyro_error = p.gyro_noise * noise.normal(counters[i] + 1)
        behind = min(int(p.delay / (ticks * TICK_S)), IN_FLIGHT - 2)
        arrival = p.delay / TICK_S - behind * ticks
        motion = Motion((s.body[0], s.body[1], s.body[2], s.body[3]), s.rotor_speed, s.gap, s.duty)
        felt_mass = rim_mass(p)
        for k in range(ticks):
            before = motion
            motion = tick(p, felt_mass, motion, s.sent[behind + 1], s.sent[behind], min(max(arrival - k, 0), 1))
            seen = sense(p, seen, before, motion, s.tilt_error, gyro_error)
            if not s.breach:
                s.breach = breach(envelope, seen)

        s.rotor_speed, s.gap, s.duty = motion.rotor_speed, motion.gap, motion.duty
        for k in range(4):
            s.body[k], s.seen[k] = motion.body[k], seen[k]
        from_goal = seen[0] - s.goal, seen[1], seen[2], seen[3]
        task.observe(from_goal, observations[i])
        rewards[i] = task.reward(*from_goal)
        steps[i] += 1
        terminated[i], truncated[i] = s.breach != 0, steps[i] >= limit
    return True


@kernel
def _restart(
    mask: Any, goal: float, goal_range: float, plants: Any, copies: Any, counters: Any, steps: Any, applied: Any,
    observations: Any,
) -> None:  # fmt: skip
    for i in range(len(mask)):
        if not mask[i]:
            continue
        # Each episode has its own stretch of the stream, however long the last one ran.
        n = counters[i] = (counters[i] >> 24) + 1 << 24
        s = copies[i]
        s.plant = int((noise.uniform(n - 1) + 1) / 2 * len(plants))
        p = plants[s.plant]
        s.goal = goal + goal_range * noise.uniform(n - 2)
        s.tilt_error = p.tilt_noise * noise.normal(n - 3)
        s.gap = p.slack * noise.uniform(n - 4)
        for k in range(4):
            s.body[k] = s.seen[k] = SETTLED[k] * noise.uniform(n - 5 - k)
        s.seen[0] += s.gap
        s.seen[2] += p.tilt_bias + s.tilt_error
        s.rotor_speed = s.body[1] - p.radius * s.body[3]
        s.sent[:] = s.duty = s.breach = steps[i] = applied[i] = 0
        task.observe((s.seen[0] - s.goal, s.seen[1], s.seen[2], s.seen[3]), observations[i])


class Robots(Batch):
    def __init__(self, robot: RobotProfile, copies: int, max_episode_steps: int, spread: Spread) -> None:
        super().__init__(copies, max_episode_steps)
        self._robot, self._spread = robot, spread
        ticks = round(robot.dt / TICK_S)
        self._constants = np.array(
            [*Drive.of(robot), *Envelope.of(robot), force_bound(robot), force_step(robot), ticks]
        )
        self._copies = np.zeros(copies, _COPY)

    def reset(self, rng: np.random.Generator, period: int | None = None) -> Array:
        self._plants = draw_plants(self._robot, self._spread, POOL, rng)
        return super().reset(rng, period)

    def restart(self, mask: Mask, observations: Array) -> None:
        goals = (0.0, task.GOAL_RANGE_M) if self.goal is None else (self.goal, 0.0)
        _restart(mask, *goals, self._plants, self._copies, self._counters, self.steps, self.force, observations)

    @property
    def output(self) -> np.ndarray:
        return self._copies["sent"][:, 0]

    def info(self, observations: Array) -> dict[str, Any]:
        return super().info(observations) | {
            "duty": self.output.astype(np.int64),
            "cause": _CAUSES[self._copies["breach"]],
            "ticks": np.minimum(self.steps, 1),
            "driver": _DRIVERS[np.minimum(self.steps, 1)],
        }

    def _advance(self, forces: Array, *outputs: Any) -> bool:
        return _step_all(
            self._constants, self._plants, self._copies, self._counters, self.steps, self.max_episode_steps,
            self.force, forces, *outputs,
        )  # fmt: skip
