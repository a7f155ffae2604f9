"""Tuning how strongly a network reacts to each observation, by the cross-entropy method.

These four numbers hold most of what there is to gain on a new robot, and a search that gives every
candidate the same luck finds them with far less noise than policy gradients do. A user's own reward
need not be symmetric, so then a fifth shifts the position at which the network rests.
"""

import numpy as np

from hil.learn.evaluation import Progress
from hil.learn.objective import Objective
from hil.policy.network import Network
from sim.tasks.task import Array

GENERATIONS, CANDIDATES, EPISODES, ELITE = 12, 20, 96, 5
SHIFT_M = 0.1


def tune_gains(network: Network, objective: Objective, rng: np.random.Generator, progress: Progress) -> Network:
    mean, covariance = np.zeros(5), np.zeros((5, 5))
    covariance[:4, :4] = 0.04 * (np.eye(4) + 1)  # of the factors' logarithms, which partly move together
    covariance[4, 4] = SHIFT_M**2 if objective.reward else 0
    for generation in range(GENERATIONS):
        progress("Tuning gains", generation / GENERATIONS)
        candidates = rng.multivariate_normal(mean, covariance, CANDIDATES)
        candidates[0] = mean
        steps = candidates[np.argsort(_scores(network, candidates, objective, rng))[-ELITE:]] - mean
        mean = mean + steps.mean(0)
        covariance = 0.6 * covariance + 0.4 * steps.T @ steps / ELITE
    progress("Tuning gains", 1)
    first, *rest = network.layers
    return Network([first.after_scaling(np.exp(mean[:4]), [mean[4], 0, 0, 0]), *rest])


def _scores(network: Network, candidates: np.ndarray, objective: Objective, rng: np.random.Generator) -> np.ndarray:
    each = np.repeat(candidates, EPISODES, axis=0).astype(np.float32)
    factors, shifts = np.exp(each[:, :4]), each[:, 4:] * np.eye(4, dtype=np.float32)[0]

    def controller(observations: Array) -> Array:
        return network((observations - shifts) * factors)

    return objective.scores(controller, CANDIDATES, EPISODES, rng)
