"""Episodes on the mock, scored on its true state."""

import numpy as np

import hil
from hil.safety import pose_of
from sim import task


def quiet(words):
    pass


def connect(mock, robot, **settings):
    return hil.RobotEnv(mock.port(), robot, say=quiet, **settings)


def true_episode(mock, env, controller, seed=None, **options):
    """The true return, and the last step's `terminated` and info."""
    observation, info = env.reset(seed=seed, options=options)
    goal = mock.world.pose[0] + env.goal - pose_of(env.link.state)[0]
    total = 0.0
    while env.running:
        observation, _, terminated, _, info = env.step(controller(observation))
        x, speed, tilt, tilt_rate = mock.world.pose
        total += task.reward(x - goal, speed, tilt, tilt_rate)
    return total, terminated, info


def judge(truth, seed, controller, robot, episodes=12):
    """Mean true return, take-over rate and falls on a fresh mock, over evenly spread goals."""
    mock = hil.Mock(truth, seed=seed)
    with connect(mock, robot) as env:
        env.reset(seed=seed + 1)
        goals = np.random.default_rng(0).permutation(np.linspace(-0.275, 0.275, episodes))
        results = [true_episode(mock, env, controller, goal=goal)[:2] for goal in goals]
    return *np.mean(results, axis=0), mock.falls
