"""The same turns in the simulation and in the mock's MuJoCo world. For tests and benchmarks."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

import hil
import sim
from sim.model.dynamics import Turning
from sim.model.motors import BOTH, DUTY_MAX, TICK_S, Drive, duty_to_share, force_to_duty, slew
from sim.model.plant import Gear, Motion, plant_of, tick
from sim.model.randomise import EXACT
from sim.model.regulator import hold_gains
from tests.helpers import connect

LEAD_IN_S, LEG_S = 4.0, 1.5
# In m/s and rad/s. No wheel rests, since the firmware nudges one that does, and the simulation leaves that out.
LEAD_IN = 0.08, 0
ROUTE = [(0, 1.5), (0.1, 0), (0.25, 0), (0.25, -1.5), (0.25, 1.0), (0, -3.0), (-0.2, -0.5), (-0.1, 0)]
RISE_S = 0.4  # the first leg, a turn on the spot, is steady after this
UNEQUAL = {"motor.torque_imbalance": 0.05, "motor.speed_imbalance": 0.02, "motor.friction_imbalance": -0.15}
DRIVE = sim.load_task("drive")
TASK = DRIVE.changed(observe=("x", *DRIVE.observe), disturbances=sim.Disturbances())
STILL = {"pose": "upright", "lean_deg": 0, "tremble_deg": 0, "floor_grip": 0.9}


class Trace(NamedTuple):
    dt: float
    speed: np.ndarray
    turn_rate: np.ndarray

    @property
    def steady_rates(self):
        """Over the second half of each leg."""
        return self.turn_rate.reshape(len(ROUTE), -1)[:, round(LEG_S / 2 / self.dt) :].mean(1)

    @property
    def rise_s(self):
        """The time constant of a first-order lag that would lose as much heading as the first turn does."""
        return float(np.sum(1 - self.turn_rate[: round(RISE_S / self.dt)] / self.steady_rates[0]) * self.dt)

    @property
    def path(self):
        """Complex positions."""
        return np.cumsum(self.speed * np.exp(1j * np.cumsum(self.turn_rate) * self.dt)) * self.dt


class Gaps(NamedTuple):
    """How far the simulation is from the mock."""

    turn_rad_s: float  # the worst leg's steady rate
    rise_s: float
    path_m: float  # at worst, on a path of about 1.7 m

    @classmethod
    def of(cls, ours, mocks):
        rates = np.abs(ours.steady_rates - mocks.steady_rates).max()
        return cls(rates, abs(ours.rise_s - mocks.rise_s), np.abs(ours.path - mocks.path).max())


def kit(name):
    """With unequal motors, since the mock would draw its own, and plain wiring, since duties go straight to them."""
    wiring = {"calibration.motor_signs": (1, 1), "calibration.motors_swapped": False}
    return sim.load_profile(name).changed(UNEQUAL | wiring)


def commands(dt):
    """The turns come as steps. The speed changes gradually, since a step would lean the robot out of its envelope."""
    route = np.repeat(ROUTE, round(LEG_S / dt), axis=0)
    route[:, 0] = uniform_filter1d(route[:, 0], round(LEG_S / dt))
    return route


def with_duties(robot, **conditions):
    """Traces of the plant and the world. The difference of the duties is fixed beforehand, so turning is open loop.

    Only their mean is regulated, from the true state, since the robot would fall.
    """
    p, world = plant_of(robot)[0], hil.Mock(robot, **STILL | conditions).world
    motion = Motion((0.0,) * 4, (0.0, 0.0), *[Gear(0.0, 0.0, 0.0, 0.0)] * 2)
    world.arm.release()
    world.wires["driven"] = 1

    def step_plant(duties):
        nonlocal motion
        motion = tick(p, Turning(p["yaw_inertia"], p["swing"]), motion, duties, duties, 0.0, 0.0)
        return *motion.body[1:], motion.yaw[1]

    def step_world(duties):
        world.wires["duty"] = np.divide(duties, DUTY_MAX)
        world.advance(TICK_S)
        return *world.pose[1:], world.turn_rate

    return _follow(robot, step_plant), _follow(robot, step_world)


def _follow(robot, step):
    drive, gains, volts = Drive.of(robot), hold_gains(robot), robot.battery.nominal_v
    states, behind, duties = [(0.0,) * 4], 0.0, (0.0, 0.0)
    for wanted_speed, wanted_turn in commands(TICK_S):
        speed, tilt, tilt_rate, _ = states[-1]
        behind += (speed - wanted_speed) * TICK_S
        force = gains @ (behind, speed - wanted_speed, tilt, tilt_rate)
        common = duty_to_share(force_to_duty(drive, BOTH, force, speed, tilt_rate, volts), drive.dead_band)
        apart = drive.back_emf * drive.half_track * wanted_turn / (drive.force_per_volt * volts)
        wanted = (_duty(common + side * apart, drive.dead_band) for side in (-1, 1))
        duties = tuple(map(slew, wanted, duties))
        states.append(step(duties))
    return Trace(TICK_S, *np.array(states)[1:, [0, 3]].T)


def _duty(share, dead_band):
    return math.copysign(DUTY_MAX * (dead_band + (1 - dead_band) * min(abs(share), 1)), share)


def with_commands(robot, seed):
    """Traces of the two environments under the LQR, with their sensors, delays and firmware."""
    robot = robot.changed({"limits.travel_m": 2})
    mock, ours = hil.Mock(robot, seed=seed), sim.BalanceEnv(robot, spread=EXACT, task=TASK)
    ours.reset(seed=seed)
    with connect(mock, task=TASK) as real:
        return (
            _obey(ours, lambda info: (info["x_dot"], info["turn_rate"])),
            _obey(real, lambda _: (mock.world.pose[1], mock.world.turn_rate)),
        )


def _obey(env, truth):
    """It rolls slowly first, so that the start no longer matters.

    The speed's error is integrated in place of x. Otherwise any error of the balance point would set the speed.
    """
    regulator, route = sim.lqr(env.robot, task=env.task), commands(env.robot.dt)
    lead_in, behind = [LEAD_IN] * round(LEAD_IN_S / env.robot.dt), 0.0
    observation, states = env.reset(options={"steps": len(lead_in) + len(route)})[0], []
    for command in (*lead_in, *route):
        env.set_command(*command)
        behind += (observation[1] - command[0]) * env.robot.dt
        observation[0], observation[-2:] = behind, command
        observation, *_, info = env.step(regulator(observation))
        assert not info["cause"], info["cause"]
        states.append(truth(info))
    return Trace(env.robot.dt, *np.array(states)[len(lead_in) :].T)
