from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import ImageColor

import hil
import sim
from sim.envs.table import ROW
from sim.render.canvas import BODY, FORCE, GOAL
from sim.render.overhead import HOME, LEFT, PATH, TRAVEL
from sim.render.picture import GAUGE_ZERO, Painter
from sim.render.scene import Scene
from sim.render.side import FLOOR
from tests.helpers import Driver, connect

REFERENCE = sim.load_profile("reference")


def columns(picture, colour):
    return np.nonzero((picture == ImageColor.getrgb(colour)).all(axis=2))[1]


def from_above(picture, colour):
    """Where that colour is on the floor, in shares of the travel to the right and up."""
    rows, across = np.nonzero((np.asarray(picture)[:, LEFT:] == ImageColor.getrgb(colour)).all(axis=2))
    return np.column_stack([LEFT + across - HOME[0], HOME[1] - rows]) / TRAVEL


@pytest.mark.parametrize("make", [sim.BalanceEnv, sim.TwoWheeledInvertedPendulumEnv])
def test_the_picture_shows_position_and_force(make):
    env = make(render_mode="rgb_array")
    env.values[[ROW.x, ROW.force]] = 0.3, -5.0
    picture = env.render()
    body = columns(picture, BODY).mean()
    assert body > picture.shape[1] / 2 + 10
    assert columns(picture[FLOOR:], FORCE).mean() < body - 10


@pytest.mark.parametrize("task", ["balance", "drive"])
def test_the_robot_is_drawn_as_the_simulation_is(task):
    settings = {"task": task, "render_mode": "rgb_array"}
    simulated, real = sim.BalanceEnv(**settings), hil.RobotEnv("mock://", **settings)
    real.reset(seed=0)
    simulated.values[:] = real.values
    assert np.array_equal(simulated.render(), real.render())


def test_text_shows_the_lean():
    env = sim.BalanceEnv(render_mode="ansi")
    env.values[[ROW.x, ROW.theta]] = -0.2, 0.1
    assert env.render().index("/") < env.render().index("+")
    assert "+5.7 deg" in env.render()


def test_text_of_a_robot_that_steers_has_the_commands_beside_what_it_does():
    env = sim.BalanceEnv(task="drive", render_mode="ansi")
    env.values[[ROW.x_dot, ROW.speed_command, ROW.turn_rate, ROW.turn_command]] = 0.21, 0.25, -1.4, -1.5
    env.values[[ROW.x, ROW.goal, ROW.y, ROW.heading]] = 0.2, 0.1, 0.4, np.pi / 2
    for words in ("+0.21 m/s (asked +0.25)", "-1.40 rad/s (asked -1.50)", "+90 deg", "0.50 m from home"):
        assert words in env.render()


def test_from_above_the_robot_is_where_the_mock_truly_is():
    mock = hil.Mock(pose="upright", let_go_s=0)
    env = connect(mock, task="drive", render_mode="rgb_array")
    driver, start = Driver(env), mock.world.data.qpos[:2].copy()
    first = from_above(env.render(), BODY).mean(axis=0)
    for command, steps in (((0, 1.5), 60), ((0.25, 0), 120), ((0, -1.5), 60)):
        env.set_command(*command)
        assert driver.drive(steps) == ""
    moved = mock.world.data.qpos[:2] - start
    assert moved[1] > 0.25
    assert from_above(env.render(), BODY).mean(axis=0) - first == pytest.approx(moved, abs=0.05)


@pytest.mark.parametrize("heading", [0, 1, 2.5, -2, 8])
def test_from_above_the_robot_points_along_its_heading(heading):
    ahead = from_above(Painter(REFERENCE, zoom=1).draw(Scene(True, heading=heading)), BODY)
    ahead = ahead @ [np.cos(heading), np.sin(heading)]
    assert ahead.max() > -2 * ahead.min()


def test_the_travel_limit_is_the_profiles():
    picture = Painter(REFERENCE.changed({"limits.travel_m": 3})).draw(Scene(True, y=-1.5))
    assert from_above(picture, BODY).mean(axis=0) == pytest.approx([0, -0.5], abs=0.03)


def test_the_path_is_recent_and_of_this_episode():
    painter = Painter(REFERENCE)
    for step in range(0, 501, 10):  # from 0.8 m behind home to 0.2 m ahead, in 10 s
        picture = painter.draw(last := Scene(True, x=step / 500 - 0.8, y=0.3, step=step))
    assert from_above(picture, PATH)[:, 0].min() == pytest.approx(-0.4, abs=0.02)
    assert painter.draw(last) == picture
    assert not len(from_above(painter.draw(Scene(True, x=-0.5)), PATH))


def test_gauges_show_the_real_beside_the_asked():
    scene = Scene(True, x_dot=0.15, speed_command=0.3, turn_rate=-1.5, turn_command=-0.75)
    picture = np.asarray(Painter(REFERENCE).draw(scene))[:, :180]
    speed, turn = (
        [columns(rows, colour) - GAUGE_ZERO for colour in (BODY, GOAL)] for rows in np.split(picture[10:50], 2)
    )
    assert 2 * speed[0].max() == pytest.approx(speed[1].mean(), abs=1) and speed[1].mean() > 20
    assert turn[0].min() == pytest.approx(2 * turn[1].mean(), abs=1) and turn[0].min() < -20


@pytest.mark.filterwarnings("ignore")
def test_record_video_writes_a_film_of_the_mock():
    robot = gymnasium.make("BalanceRobot-v0", port="mock://", render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(robot, "films", episode_trigger=lambda _: True) as env:
        observation, _ = env.reset(seed=0)
        for _ in range(20):
            observation = env.step(sim.lqr("reference")(observation))[0]
    assert next(Path("films").glob("*.mp4")).stat().st_size > 2000
