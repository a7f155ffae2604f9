"""Moving the robot so that its recording says what it is, without leaving the envelope."""

import numpy as np

from hil.learn.evaluation import Progress
from hil.learn.running import ends_a_run
from hil.robot.env import RobotEnv
from sim.errors import RobotError
from sim.model.regulator import lqr
from sim.tasks.task import Array

PUSH_N = (0.5, 2.0)  # random pushes on top of the regulator
PUSH_S = (0.06, 0.2)
SWING_M = 0.16  # and runs to and fro, which show back-EMF and friction
SWING_S = 1.6
HASTY_SETTLE_S = 0.7


def excite(env: RobotEnv, seconds: float, rng: np.random.Generator, progress: Progress) -> None:
    """Drive for `seconds` with the current profile's LQR, so that it does not matter what the policy can do.

    After a take-over it pushes more gently. Even a profile too wrong to hold the robot gives short runs.
    A fault or a pick-up raises its cause.
    """
    regulator, end, boldness = lqr(env.robot), env.host_seconds + seconds, 1.0
    while (steps := round((end - env.host_seconds) / env.robot.dt)) > 5:
        observation: Array = env.reset(options={"goal": 0.0, "steps": steps, "settle_s": HASTY_SETTLE_S})[0]
        push, push_until, terminated = 0.0, 0.0, False
        while env.running:
            now = env.host_seconds
            if now >= push_until:
                push = boldness * rng.choice([-1, 1]) * rng.uniform(*PUSH_N)
                push_until = now + rng.uniform(*PUSH_S)
            target = boldness * SWING_M * (1 if now // SWING_S % 2 else -1)
            observation[0] = np.clip(observation[0] + env.goal - target, -SWING_M, SWING_M)
            observation, _, terminated, _, info = env.step(regulator(observation) + push)
            progress("Recording", 1 - (end - env.host_seconds) / seconds)
        if ends_a_run(info["cause"]):
            raise RobotError(info["cause"])
        boldness *= 0.8 if terminated else 1
    progress("Recording", 1)
