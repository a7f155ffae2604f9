"""Where training starts: the task's regulator, with the memory that this needs, beside an idle network."""

import numpy as np

from hil.policy.memory import Earlier, Integral, LowPass, Operation, Sum, Term, Terms
from hil.policy.network import Activation, Layer, Network
from hil.policy.policy import Policy
from sim.model.profile import Profile, RobotProfile
from sim.model.regulator import PLANAR, YAW, optimal_gains
from sim.tasks.lqr import newtons_per_action
from sim.tasks.task import Array, Task

WIDTH = 16  # two such layers fit the ATmega328P
POSITION_OF = {"x_dot": "x", "theta_dot": "theta", "turn_rate": "heading"}
SMOOTHING_S = 0.25  # of a step in the speed command, so that following it stays within the envelope
RESPONSE_S = 0.3  # that the robot then takes to follow. Without allowing for it, the integral would make it overshoot
ROTOR_S = 0.03  # the encoders see a rotor race across its slack, and reacting to that makes the gears rattle
TURNING_S = 0.07  # the same as the first two, for a turn
LAG_MAX_M, LAG_MAX_RAD = 0.3, 0.4  # the robot makes up for falling this far behind its commands, and no farther
INTEGRAL_WEIGHT = 12.0  # times a position's cost, so that a wrong speed is gone within two seconds
CART_TYPICAL = {"x": 1.0, "x_dot": 1.0, "theta": 0.2}


def first_policy(profile: Profile, task: Task, memory: Terms, from_lqr: bool, rng: np.random.Generator) -> Policy:
    """The hidden units are random, and have no say in the output yet."""
    terms, feature_of = _regulator_memory(task, profile.dt)
    terms |= memory
    names = [*task.observe, *terms]
    linear = np.zeros((task.outputs, len(names)))
    if from_lqr:
        weights = {name: INTEGRAL_WEIGHT for name in ("x", "heading") if f"{name}_error" in terms}
        gains = optimal_gains(profile, list(feature_of), task.steers, **weights) / newtons_per_action(profile, task)
        linear[:, [names.index(feature) for feature in feature_of.values()]] = gains / task.action_max
    shapes = (WIDTH, len(names)), (WIDTH, WIDTH), (task.outputs, WIDTH)
    sizes = len(names) ** -0.5, WIDTH**-0.5, 0.0
    kinds = Activation.TANH, Activation.TANH, Activation.LINEAR
    layers = [
        Layer(rng.normal(0, size, shape), np.zeros(shape[0]), kind)
        for shape, size, kind in zip(shapes, sizes, kinds, strict=True)
    ]
    unscaled = Policy(Network(layers), profile, task, terms)
    return unscaled.with_network(
        Network([layers[0].after_scaling(1 / typical_features(unscaled)), *layers[1:]], linear)
    )


def has_regulator(task: Task) -> bool:
    return "theta" in task.observe


def typical_features(policy: Policy) -> Array:
    """Their usual sizes. Being fixed, they need not be saved as VecNormalize's must."""
    sizes = policy.task.typical.tolist()
    if not isinstance(policy.robot, RobotProfile):
        sizes = [CART_TYPICAL.get(name, size) for name, size in zip(policy.task.observe, sizes, strict=True)]
    for row, term in zip(policy.memory.rows, policy.memory.terms.values(), strict=True):
        if row.operation == Operation.SUM:
            sizes.append(max(abs(row.weight_a) * sizes[row.a], abs(row.weight_b) * sizes[row.b]) or 1.0)
        else:
            sizes.append(0.5 if row.operation == Operation.PAST_ACTION else getattr(term, "limit", sizes[row.a]))
    return np.array(sizes, np.float32)


def _regulator_memory(task: Task, dt: float) -> tuple[dict[str, Term], dict[str, str]]:
    """The terms, and the feature that stands for each regulated state.

    A rate that is not observed is its position's change. A commanded rate is regulated by its error, whose integral
    takes the place of the position: it removes a steady error, and at zero it keeps the robot where it is.
    """
    states = PLANAR + YAW * task.steers
    terms: dict[str, Term] = {}
    feature_of = {name: name for name in states if name in task.observe}
    for rate, position in POSITION_OF.items():
        if rate not in feature_of and position in feature_of:
            terms[f"{position}@1"] = Earlier(position)
            terms[rate], feature_of[rate] = Sum(position, f"{position}@1", (1 / dt, -1 / dt)), rate
    if "x_dot" in feature_of and "speed_command" in task.observe:
        feature_of |= {"x_dot": "x_dot_error", "x": "x_error"}
        terms |= {
            "smooth_x_dot": LowPass("x_dot", ROTOR_S),
            "wanted_x_dot": LowPass("speed_command", SMOOTHING_S),
            "x_dot_error": Sum("smooth_x_dot", "wanted_x_dot"),
            "expected_x_dot": LowPass("wanted_x_dot", RESPONSE_S),
            "x_dot_surplus": Sum("x_dot", "expected_x_dot"),
            "x_error": Integral("x_dot_surplus", LAG_MAX_M),
        }
    if "turn_rate" in feature_of and "turn_command" in task.observe:
        feature_of |= {"turn_rate": "turn_rate_error", "heading": "heading_error"}
        terms |= {
            "wanted_turn_rate": LowPass("turn_command", TURNING_S),
            "turn_rate_error": Sum("turn_rate", "wanted_turn_rate"),
            "heading_error": Integral("turn_rate_error", LAG_MAX_RAD),
        }
    return terms, feature_of
