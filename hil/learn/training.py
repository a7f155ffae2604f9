"""Training in simulation: a start, a search over its gains, then PPO, keeping the best network seen."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, configure

from hil.learn.evaluation import Progress, no_progress
from hil.learn.gains import tune_gains
from hil.learn.objective import Objective
from hil.learn.sb3 import BatchVecEnv, EachRollout, network_of, ppo_from, scale_of
from hil.link.messages import Activation
from hil.policy.network import Layer, Network
from hil.policy.policy import Policy
from sim.errors import InputError
from sim.files import StrPath
from sim.model.check import require_fit
from sim.model.profile import Profile, RobotProfile
from sim.model.profile_file import ProfileLike, load_profile
from sim.model.randomise import Spread
from sim.model.regulator import lqr
from sim.tasks.task import FORCE_MAX, Reward

WIDTH = 16  # two such layers fit the ATmega328P
COPIES, ROLLOUT = 256, 32
STEPS_WARM, STEPS_SCRATCH, STEPS_MAX = 130_000, 400_000, 1_000_000_000
CHECKS = 4  # how often PPO's network is compared with the best so far
GAMMA = 0.99
REWARD_SCALE = 0.03  # brings values near 1


def train(
    robot: ProfileLike,
    *,
    start: Network | Literal["lqr", "scratch"] = "lqr",
    steps: int | None = None,
    seed: int = 0,
    reward: Reward | None = None,
    spread: Spread = Spread(),
    tensorboard: StrPath | None = None,
    progress: Progress = no_progress,
) -> Policy:
    """A policy for robots drawn about the profile. `steps` is PPO's budget. The result descends from `start`."""
    if not isinstance(start, Network) and start not in ("lqr", "scratch"):
        raise InputError(f"Cannot start from {start!r}. Give 'lqr', 'scratch' or a Policy.")
    scratch = start == "scratch"
    steps = (STEPS_SCRATCH if scratch else STEPS_WARM) if steps is None else steps
    if not 0 <= steps <= STEPS_MAX:
        raise InputError(f"Cannot train for {steps} steps. Ask for 0 to {STEPS_MAX:,}.")
    if isinstance(profile := load_profile(robot), RobotProfile):
        require_fit(profile)
    rng, logger = np.random.default_rng(seed), _logger(tensorboard)
    objective = Objective(profile, spread, reward, rng)
    network = start if isinstance(start, Network) else _first_network(profile, not scratch, rng)
    luck = rng.integers(2**32)

    def score(candidate: Network) -> float:
        return float(objective.scores(candidate, 1, 2000, np.random.default_rng(luck))[0])

    if not scratch:
        network = max(network, tune_gains(network, objective, rng, progress), key=score)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more are slower on so small a network, and make results depend on the machine
    try:
        network = _ppo(network, objective, score, steps, scratch, rng, logger, progress)
    finally:
        torch.set_num_threads(threads)
        logger.close()
    if scratch:
        network = max(network, tune_gains(network, objective, rng, progress), key=score)
    return Policy(network.layers, profile)


def _first_network(profile: Profile, from_lqr: bool, rng: np.random.Generator) -> Network:
    """Random hidden units with no say in the output. From the LQR, the first of each layer carries its force."""
    first = rng.normal(0, 0.5, (WIDTH, 4)) / scale_of(profile)
    second = rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH))
    last = np.zeros((1, WIDTH))
    if from_lqr:
        gentle = 0.3  # keeps tanh nearly straight up to the largest force
        first[0], second[0], last[0, 0] = (
            gentle * lqr(profile).gains / FORCE_MAX,
            np.eye(WIDTH)[0],
            1 / gentle,
        )
    kinds = Activation.TANH, Activation.TANH, Activation.LINEAR
    return Network(
        [
            Layer(weights, np.zeros(len(weights)), kind)
            for weights, kind in zip((first, second, last), kinds, strict=True)
        ]
    )


def _ppo(
    network: Network, objective: Objective, score: Callable[[Network], float], steps: int, scratch: bool,
    rng: np.random.Generator, logger: Logger, progress: Progress,
) -> Network:  # fmt: skip
    scale = scale_of(objective.profile)
    rate = 1e-2 if scratch else 2e-3 if objective.reward else 4e-4  # by how much is left to learn
    model = ppo_from(
        network, BatchVecEnv(objective, COPIES, REWARD_SCALE, rng), scale, noise=0.3 if scratch else 0.05,
        n_steps=ROLLOUT, batch_size=1024, n_epochs=4, gamma=GAMMA, gae_lambda=0.95, seed=int(rng.integers(2**32)),
        learning_rate=lambda remaining: rate * max(remaining, 0.1),
    )  # fmt: skip
    model.set_logger(logger)
    tried: list[tuple[float, Network]] = []

    def check() -> None:
        share = min(model.num_timesteps / steps, 1) if steps else 1
        progress("PPO", share)
        if share * CHECKS >= len(tried) or share == 1:
            candidate = network_of(model, scale)
            tried.append((score(candidate), candidate))
            logger.record("eval/score", tried[-1][0])

    model.learn(steps, EachRollout(check))
    check()
    logger.dump(model.num_timesteps)
    return max(tried, key=lambda entry: entry[0])[1]


def _logger(folder: StrPath | None) -> Logger:
    if folder is None:
        return Logger(None, [])
    if not find_spec("tensorboard"):
        raise InputError("Logging needs TensorBoard. Install it with `pip install tensorboard`.")
    return configure(str(folder), ["tensorboard"])
