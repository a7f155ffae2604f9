"""Tuning how strongly a policy reacts to each feature, by the cross-entropy method.

These few numbers hold most of what there is to gain on a new robot, and a search with common random numbers
finds them with far less noise than policy gradients do. A user's own reward need not be symmetric, so then one
more number shifts the position at which the policy rests.
"""

from dataclasses import replace

import numpy as np

from hil.learn.objective import Objective
from hil.learn.start import typical_features
from hil.policy.memory import Operation
from hil.policy.network import Network
from hil.policy.policy import Policy
from hil.progress import Progress
from sim.tasks.task import Array

GENERATIONS, CANDIDATES, EPISODES, ELITE = 12, 20, 96, 5
SHIFT_M = 0.1
IDLE = 1e-3  # a feature that changes the action by less than this share has no gain to tune


def tune_gains(policy: Policy, objective: Objective, rng: np.random.Generator, progress: Progress) -> Policy:
    groups, positions = _groups(policy)
    size = len(groups)
    mean, covariance = np.zeros(size + 1), np.zeros((size + 1, size + 1))
    covariance[:size, :size] = 0.04 * (np.eye(size) + 1)  # of the factors' logarithms, which partly move together
    covariance[size, size] = SHIFT_M**2 * objective.own_reward
    for generation in range(GENERATIONS):
        progress("Tuning gains", generation / GENERATIONS)
        candidates = rng.multivariate_normal(mean, covariance, CANDIDATES)
        candidates[0] = mean
        scores = _scores(policy, np.exp(candidates[:, :-1] @ groups), candidates[:, -1:] * positions, objective, rng)
        steps = candidates[np.argsort(scores)[-ELITE:]] - mean
        mean = mean + steps.mean(0)
        covariance = 0.6 * covariance + 0.4 * steps.T @ steps / ELITE
    progress("Tuning gains", 1)
    return policy.with_network(_scaled(policy.network, np.exp(mean[:-1] @ groups), mean[-1] * positions))


def _groups(policy: Policy) -> tuple[np.ndarray, np.ndarray]:
    """A row of ones for each set of features that share a factor, and such a row for the position.

    Earlier samples go with their source, since their differences are what counts.
    """
    roots = list(range(len(policy.task.observe)))
    for row in policy.memory.rows:
        roots.append(roots[row.a] if row.operation == Operation.EARLIER else len(roots))
    members = np.equal.outer(np.arange(len(roots)), roots)
    nudges = np.diag(typical_features(policy)) / 10
    acts = np.abs(policy.network(nudges) - policy.network(-nudges)).max(1) > IDLE
    names = policy.memory.names
    positions = members[names.index("x")] if "x" in names else np.zeros(len(names))
    return members[(members & acts).any(1)].astype(float), positions.astype(float)


def _scores(
    policy: Policy, factors: np.ndarray, shifts: np.ndarray, objective: Objective, rng: np.random.Generator
) -> np.ndarray:
    factors, shifts = (np.repeat(values, EPISODES, axis=0).astype(np.float32) for values in (factors, shifts))
    memory, state = policy.memory, policy.memory.start(len(factors))

    def controller(observations: Array) -> Array:
        shares = policy.network((memory.features(observations, state) - shifts) * factors)
        memory.note_actions(shares, state)
        return shares * np.float32(policy.task.action_max)

    return objective.scores(controller, CANDIDATES, EPISODES, rng)


def _scaled(network: Network, factors: np.ndarray, shifts: np.ndarray) -> Network:
    layers = [network.layers[0].after_scaling(factors, shifts), *network.layers[1:]]
    if network.linear is None:
        return Network(layers)
    layers[-1] = replace(layers[-1], biases=layers[-1].biases - network.linear * factors @ shifts)
    return Network(layers, network.linear * factors)
