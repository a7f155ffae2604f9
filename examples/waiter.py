"""A task with its own observations, reward and ending, from training to the board: carry a full glass in a line."""

import numpy as np

import hil
import sim
from hil.learn import evaluate, finetune, run, train


def reward(s):
    """Each signal is an array with one entry for each robot."""
    return 1 - 3 * np.abs(s.x_dot - s.speed_command) - 30 * s.theta**2 - 0.2 * np.abs(s.heading)


task = sim.load_task("drive").changed(
    name="waiter",
    observe=["x_dot", "theta", "theta_dot", "heading", "turn_rate", "speed_command"],
    reward=reward,
    ends=lambda s: np.abs(s.theta) > 0.15,  # the glass spills
    commands=sim.Commands(speed_m_s=0.15),
    disturbances=sim.Disturbances(payload_kg=0.2, push_ns=0.05),
)

if __name__ == "__main__":  # so that `hil train --task waiter.py` can use this file too
    policy = train("reference", task=task)
    print(f"Percent of simulated episodes with no spill: {100 * evaluate(policy, 'reference').survival:.0f}")
    port = hil.Mock("reference", payload_kg=0.2).port()
    with hil.RobotEnv(port, "reference", task=task) as robot:
        tuned = finetune(policy, robot).policy
    error_n = hil.deploy(tuned, port, "reference")["largest_error_n"]
    print(f"Largest difference between the board's force and the host's, in mN: {1000 * error_n:.0f}")
    with hil.RobotEnv(port, tuned.profile_for("reference"), task=task, on_board=True) as robot:
        episodes = run(robot, tuned, episodes=2)
    print(f"Steps with no spill on the board, of 1000: {sum(episode.steps for episode in episodes)}")
