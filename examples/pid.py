"""Your own controller on the robot: a position loop that asks for a tilt, and a PID loop that holds it."""

import numpy as np

import hil


class Pid:
    def __init__(self, dt):
        self.dt, self.integral = dt, 0.0

    def __call__(self, observation):
        x, speed, tilt, tilt_rate = observation
        wanted_tilt = np.clip(-0.2 * x - 0.25 * speed, -0.15, 0.15)  # lean towards the goal
        error = tilt - wanted_tilt
        self.integral = np.clip(self.integral + error * self.dt, -0.05, 0.05)
        return [50 * error + 30 * self.integral + 4.3 * tilt_rate]


def episode(env, seed=None):
    """The return, and the last step's info."""
    controller, total, over = Pid(env.robot.dt), 0.0, False
    observation, info = env.reset(seed=seed)
    while not over:
        observation, reward, terminated, truncated, info = env.step(controller(observation))
        total, over = total + reward, terminated or truncated
    return total, info


if __name__ == "__main__":
    with hil.RobotEnv("mock://", "reference") as env:
        total, info = episode(env, seed=0)
    print(f"Steps survived, of 500: {info['episode_step']}")
    print(f"Return: {total:.0f}")
