"""Linear-quadratic regulators, derived from any profile."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm, solve_discrete_are

from sim.model.dynamics import Pendulum, accelerations
from sim.model.motors import TICK_S
from sim.model.plant import pendulum_of
from sim.model.profile import CartPole, RobotProfile
from sim.model.profile_file import ProfileLike, load_profile
from sim.tasks.task import FORCE_MAX, Array

Matrix = NDArray[np.float64]
Costs = tuple[tuple[float, ...], float]

# Costs of x, speed, tilt and tilt rate, and of force, in SI units.
CART_COSTS = (100.0, 10.0, 100.0, 1.0), 0.1
ROBOT_COSTS = (100.0, 10.0, 1000.0, 1.0), 0.3
HOLD_COSTS = (60.0, 10.0, 1000.0, 1.0), 0.3  # stiff in tilt, so that it recovers from a take-over
KIT_LEAN_N = 9.0, 15.0  # for each radian, on the 1 kg robots for which these costs were chosen


@dataclass(frozen=True)
class LQR:
    """A controller: `force = gains . observation`, clipped."""

    gains: Matrix

    def __call__(self, observation: Any) -> Array:
        force = np.clip(np.asarray(observation) @ self.gains, -FORCE_MAX, FORCE_MAX)
        return np.asarray(force, np.float32)[..., None]


def lqr(robot: ProfileLike) -> LQR:
    """A regulator for the profile, at its step rate."""
    profile = load_profile(robot)
    body = pendulum_of(profile)
    costs = CART_COSTS if isinstance(profile, CartPole) else _sized(ROBOT_COSTS, body)
    return LQR(_solve(body, profile.dt, *costs))


def hold_gains(robot: RobotProfile) -> Matrix:
    """The gains with which the device balances by itself."""
    body = pendulum_of(robot)
    return _solve(body, TICK_S, *_sized(HOLD_COSTS, body))


def linearise(body: Pendulum) -> tuple[Matrix, Matrix]:
    """A and B of `state' = A state + B push` about upright, from the dynamics themselves."""
    nudge = 1e-7
    columns = []
    for _, speed, tilt, tilt_rate, push in np.eye(5) * nudge:
        ahead, pitch = accelerations(body, speed, tilt, tilt_rate, push, -push * body.radius)
        columns.append((speed, ahead, tilt_rate, pitch))
    jacobian = np.array(columns).T / nudge
    return jacobian[:, :4], jacobian[:, 4:]


def lean_force(body: Pendulum) -> float:
    """The newtons that hold the robot in a lean, for each radian. It measures the robot's size for a controller."""
    a, b = linearise(body)
    return float(-a[3, 2] / b[3, 0])


def _sized(costs: Costs, body: Pendulum) -> Costs:
    """Force counts relative to what holds the robot in a lean, so that any size responds about as a kit does."""
    force = lean_force(body)
    return costs[0], costs[1] * (np.clip(force, *KIT_LEAN_N) / force) ** 2


def _solve(body: Pendulum, dt: float, state_costs: tuple[float, ...], force_cost: float) -> Matrix:
    held = expm(np.vstack([np.hstack(linearise(body)), np.zeros(5)]) * dt)
    a, b = held[:4, :4], held[:4, 4:]
    cost = solve_discrete_are(a, b, np.diag(state_costs), [[force_cost]])
    return np.asarray(-np.linalg.solve(force_cost + b.T @ cost @ b, b.T @ cost @ a)[0], np.float64)
