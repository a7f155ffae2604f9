"""A user's Stable-Baselines3 model as layers from SI units to force, or a refusal that says what is missing."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import NormalizeObservation
from stable_baselines3.common import vec_env
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from hil.learn.sb3 import layers_of
from hil.link.messages import Activation
from hil.policy.network import Layer, Network
from hil.policy.probing import Affine, probe, sample_observations, wrappers_of
from sim.errors import InputError
from sim.model.profile import Profile
from sim.tasks import task
from sim.tasks.task import FORCE_MAX

TOLERANCE_N = 0.02  # far above rounding, and below one count of duty
CLIP_MIN = 5.0  # standard deviations; a balancing robot stays within them, so VecNormalize's clip can be left out
STEP_MAX_S, STEP_NOISE = 0.06, 0.02  # position and tilt change by no more than their rates and this noise explain
START_MAX = (0.1, 0.15, 0.45)  # no episode begins with more speed, tilt or tilt rate

_VEC_WRAPPERS = (vec_env.VecNormalize, vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)
_OWN_STEPS = ("sim.envs.single", "hil.robot.env")  # the modules whose `step` is known to take newtons and give SI units
_PASS_ENV = "Pass the environment that it was trained in, with its wrappers: Policy.from_sb3(model, robot, env=env)."


def converted(model: Any, env: Any, observation_scale: Any) -> list[Layer]:
    actions = getattr(model, "action_space", None)
    if not isinstance(actions, Box) or actions.shape != (1,) or model.observation_space.shape != (4,):
        raise InputError("Policy.from_sb3 needs a model with our 4 observations and 1 continuous action.")
    sight, force = _units(model, _single(env), observation_scale)
    sight = _normalised(model, env, sight)

    first, *rest = layers_of(model)
    layers = [
        Layer(first.weights @ sight.matrix.T, first.biases + first.weights @ sight.offset, first.activation),
        *rest,
    ]
    low, high = force(np.array([actions.low, actions.high]))[:, 0] / FORCE_MAX
    last = layers.pop()
    if not model.policy.squash_output:
        share = Layer(last.weights * force.matrix / FORCE_MAX, force(last.biases) / FORCE_MAX, Activation.LINEAR)
        low, high = sorted((low, high))
        layers += [share] if max(low + 1, 1 - high) * FORCE_MAX < TOLERANCE_N / 2 else share.clipped(low, high)
    elif max(abs(low + 1), abs(high - 1)) * FORCE_MAX < TOLERANCE_N / 2:
        layers += [last]
    else:
        layers += [last, Layer(np.array([[high - low]]) / 2, np.array([high + low]) / 2, Activation.LINEAR)]

    observations = sample_observations() * np.geomspace(0.01, 1, len(sample_observations()))[:, None]
    expected = force(model.predict(sight(observations), deterministic=True)[0]).clip(-FORCE_MAX, FORCE_MAX)
    if (error := np.abs(Network(layers)(observations) - expected).max()) > TOLERANCE_N:
        raise InputError(
            f"Converted, the model's forces would be up to {error:.2f} N off, so it is more than dense layers. "
            "Train a plain MlpPolicy, with the default features extractor."
        )
    return layers


def robot_of(env: Any) -> Profile:
    try:
        profile: Profile = env.get_attr("robot")[0] if isinstance(env, vec_env.VecEnv) else env.unwrapped.robot
    except AttributeError:
        raise InputError("Say which robot the model was trained for: Policy.from_sb3(model, 'robot.toml').") from None
    return profile


def _single(env: Any) -> Any:
    """One of the Gymnasium environments, if they are in this process and built on one of ours."""
    while isinstance(env, vec_env.VecEnvWrapper):
        if not isinstance(env, _VEC_WRAPPERS):
            raise InputError(
                f"Cannot tell what {type(env).__name__} does. If it changes no units, pass env= without it."
            )
        env = env.venv
    env = env.envs[0] if isinstance(env, vec_env.DummyVecEnv) else env
    return env if isinstance(env, gymnasium.Env) and type(env.unwrapped).step.__module__ in _OWN_STEPS else None


def _units(model: Any, env: Any, observation_scale: Any) -> tuple[Affine, Affine]:
    """From an observation to what the model saw of it, and from its action to newtons."""
    stated = Affine.scaling(1 / np.broadcast_to(1.0 if observation_scale is None else observation_scale, 4))
    if env is None:
        return stated, _force_by_spaces(model, observation_scale is not None)
    if env.action_space != model.action_space or env.observation_space != model.observation_space:
        raise InputError(f"The environment's spaces are not the model's. {_PASS_ENV}")
    for wrapper in wrappers_of(env):
        if isinstance(wrapper, NormalizeObservation):
            _check_statistics(wrapper)
    seen, actions, forces = probe(env)
    untouched = np.array_equal(seen, sample_observations())
    sight = stated if untouched else Affine.through(sample_observations(), seen, "observations")
    return sight, Affine.through(actions, forces, "actions")


def _force_by_spaces(model: Any, scale_is_stated: bool) -> Affine:
    """With no wrappers to look at, only the usual spaces leave no doubt about the units."""
    if not scale_is_stated and model.observation_space != task.observation_space():
        raise InputError(
            f"The model saw rescaled or normalised observations, and does not say how. {_PASS_ENV} "
            "If you only divided them, give observation_scale."
        )
    low, high = model.action_space.low.item(), model.action_space.high.item()
    if low != -high or high not in (1, FORCE_MAX):
        raise InputError(f"The model's actions, {low:g} to {high:g}, may be newtons or rescaled. {_PASS_ENV}")
    return Affine.scaling(np.array([FORCE_MAX / high]))


def _normalised(model: Any, env: Any, sight: Affine) -> Affine:
    normaliser = vec_env.unwrap_vec_normalize(env) if isinstance(env, vec_env.VecEnv) else None
    if normaliser is None:
        if _saw_normalised(model, sight):
            raise InputError(
                "The model was trained with VecNormalize, whose statistics are not in its file. Pass them: "
                "Policy.from_sb3(model, robot, env=VecNormalize.load(path, vec_env))."
            )
        return sight
    if not normaliser.norm_obs:
        return sight
    _check_statistics(normaliser)
    if normaliser.clip_obs < CLIP_MIN:
        raise InputError(f"A policy cannot hold VecNormalize's clip_obs of {normaliser.clip_obs:g}. Train with 10.")
    statistics: Any = normaliser.obs_rms
    factors = 1 / np.sqrt(statistics.var + normaliser.epsilon)
    return Affine(sight.matrix * factors, (sight.offset - statistics.mean) * factors)


def _saw_normalised(model: Any, sight: Affine) -> bool:
    """Under VecNormalize, a model keeps a raw observation beside the last one that it saw, and saves both."""
    raw, last = model._last_original_obs, model._last_obs
    if raw is None or not isinstance(model, OffPolicyAlgorithm):
        return raw is not None
    if last is None or model.get_env() is not None:
        return False
    # With no VecNormalize, an off-policy learner keeps the observation before the last there instead.
    before, after = ((seen - sight.offset) @ np.linalg.pinv(sight.matrix) for seen in (raw, last))
    rates = np.maximum(np.abs(before), np.abs(after))[:, 1::2]
    follows = (np.abs(after - before)[:, ::2] <= STEP_MAX_S * rates + STEP_NOISE).all(1)
    begins = (np.abs(after[:, 1:]) <= START_MAX).all(1)
    return not (follows | begins).all()


def _check_statistics(normaliser: Any) -> None:
    if normaliser.obs_rms.count < 1:
        raise InputError(
            f"This {type(normaliser).__name__} has seen no observations, so it is not the one that the model was "
            "trained with. Pass that one, or restore its obs_rms."
        )
