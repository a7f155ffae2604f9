from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import ImageColor

import hil
import sim
from sim.render.picture import BODY, FLOOR, FORCE


def columns(picture, colour):
    return np.nonzero((picture == ImageColor.getrgb(colour)).all(axis=2))[1]


@pytest.mark.parametrize("make", [sim.BalanceEnv, sim.TwoWheeledInvertedPendulumEnv])
def test_the_picture_shows_position_and_force(make):
    env = make(render_mode="rgb_array")
    env.state, env.force = (0.3, 0, 0, 0), -5.0
    picture = env.render()
    body = columns(picture, BODY).mean()
    assert body > picture.shape[1] / 2 + 10
    assert columns(picture[FLOOR:], FORCE).mean() < body - 10


def test_the_robot_is_drawn_as_the_simulation_is():
    simulated, real = sim.BalanceEnv(render_mode="rgb_array"), hil.RobotEnv("mock://", render_mode="rgb_array")
    real.reset(seed=0)
    simulated.state = real.state
    assert np.array_equal(simulated.render(), real.render())


def test_text_shows_the_lean():
    env = sim.BalanceEnv(render_mode="ansi")
    env.state = (-0.2, 0, 0.1, 0)
    assert env.render().index("/") < env.render().index("+")
    assert "+5.7 deg" in env.render()


@pytest.mark.filterwarnings("ignore")
def test_record_video_writes_a_film_of_the_mock():
    robot = gymnasium.make("BalanceRobot-v0", port="mock://", render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(robot, "films", episode_trigger=lambda _: True) as env:
        observation, _ = env.reset(seed=0)
        for _ in range(20):
            observation = env.step(sim.lqr("reference")(observation))[0]
    assert next(Path("films").glob("*.mp4")).stat().st_size > 2000
