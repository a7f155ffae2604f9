"""Tuning how strongly a network reacts to each observation, by the cross-entropy method.

These four numbers hold most of what there is to gain on a new robot, and a search that gives every
candidate the same luck finds them with far less noise than policy gradients do.
"""

import numpy as np

from hil.learn.evaluation import Progress
from hil.learn.network import Network
from hil.learn.objective import Objective

GENERATIONS, CANDIDATES, EPISODES, ELITE = 12, 20, 96, 5


def tune_gains(network: Network, objective: Objective, rng: np.random.Generator, progress: Progress) -> Network:
    mean, covariance = np.zeros(4), 0.25**2 * (np.eye(4) + 1) / 1.5  # of the factors' logarithms
    for generation in range(GENERATIONS):
        progress("Tuning gains", generation / GENERATIONS)
        candidates = rng.multivariate_normal(mean, covariance, CANDIDATES)
        candidates[0] = mean
        factors = np.repeat(np.exp(candidates), EPISODES, axis=0).astype(np.float32)
        scores = objective.scores(lambda seen, f=factors: network(seen * f), CANDIDATES, EPISODES, rng)  # type: ignore[misc]
        steps = candidates[np.argsort(scores)[-ELITE:]] - mean
        mean = mean + steps.mean(0)
        covariance = 0.6 * covariance + 0.4 * steps.T @ steps / ELITE
    progress("Tuning gains", 1)
    first, *rest = network.layers
    return Network([first.after_scaling(np.exp(mean)), *rest])
