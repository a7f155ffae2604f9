"""A user's Stable-Baselines3 model as memory and a network, or a refusal that says what is missing."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Box
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from hil.policy.conversion import check_against, scales_of
from hil.policy.expression import Expression, affine, recurrent
from hil.policy.from_torch import evaluating, followed
from hil.policy.memory import Memory, Terms
from hil.policy.network import Network
from hil.policy.probing import Affine, Rehearsal, StandIn
from hil.policy.with_memory import wrappers_of
from sim.envs.wrappers import CustomReward
from sim.errors import InputError
from sim.model.profile import Profile
from sim.model.profile_file import ProfileLike, load_profile
from sim.tasks.loading import TaskLike, built_in_like, load_task
from sim.tasks.task import Array, Task

CLIP_MIN = 5.0  # standard deviations; a balancing robot stays within them
STEP_MAX_S, STEP_NOISE = 0.06, 0.02  # a value changes by no more than its rate and this noise explain
ROUNDING = 1e-4
SPEED_STEP_MAX = 0.4  # m/s in one step, which is more than any tyre can transmit
RATE_OF = {"x": "x_dot", "theta": "theta_dot", "heading": "turn_rate"}
START_MAX = {"x_dot": 0.1, "theta": 0.15, "theta_dot": 0.45}  # no episode begins with more

_VEC_WRAPPERS = (
    vec_env.VecNormalize,
    vec_env.VecFrameStack,
    vec_env.VecMonitor,
    vec_env.VecCheckNan,
    vec_env.VecVideoRecorder,
)
_OWN_STEPS = ("sim.envs.base", "hil.robot.env")  # the modules whose `step` is known to keep the task's units
_PASS_ENV = "Pass the environment that it was trained in, with its wrappers: Policy.from_sb3(model, robot, env=env)."


def converted(
    model: Any, robot: ProfileLike | None, observation_scale: Any, env: Any, task: TaskLike | None
) -> tuple[Network, Profile, Task, Terms]:
    _check_kind(model)
    env = model.get_env() if env is None else env
    vec_wrappers, inner = _unwrapped(env)
    single = _single(inner)
    profile = _robot_of(inner) if robot is None else load_profile(robot)
    own = single.unwrapped.task if single else built_in_like(model.action_space.shape == (2,))
    task = own if task is None else load_task(task)
    if model.action_space.shape != (task.outputs,) or (single and task.observe != own.observe):
        raise InputError(f"The model's observations or actions are not those of the task {task.name!r}. Give its own.")
    if not single:
        single = _by_spaces(inner or model, StandIn(profile, task), observation_scale)
    elif observation_scale is not None and _shows_raw(single, profile, task):
        single = _divided(single, observation_scale)
    _check_wrappers(model, single, vec_wrappers)

    terms, sight, shares = Rehearsal(single, vec_wrappers, profile, task).probe()
    normalisers = [wrapper for wrapper in vec_wrappers if isinstance(wrapper, vec_env.VecNormalize)]
    if not normalisers and _saw_normalised(model, sight, task):
        raise InputError(
            "The model was trained with VecNormalize, whose statistics are not in its file. Pass them: "
            "Policy.from_sb3(model, robot, env=VecNormalize.load(path, vec_env))."
        )
    clip = min((_clip_of(normaliser, sight, task) for normaliser in normalisers), default=np.inf)
    memory = Memory(terms, task.observe, task.outputs, profile.dt)
    network = affine(shares, _actions(model, affine(sight, Expression.features(len(memory.names))), clip)).network()

    rehearsal, action = Rehearsal(single, vec_wrappers, profile, task), None

    def source(step: int, observation: Array, features: Array) -> np.ndarray:
        nonlocal action
        seen = rehearsal.show(observation, action if step else None).clip(-clip, clip)
        action = model.predict(seen.astype(np.float32), deterministic=True)[0]
        return shares(action)

    advice = "Train a plain MlpPolicy, with wrappers that only scale, shift, stack frames or add hil.WithMemory."
    check_against(source, network, memory, task, advice)
    return network, profile, _with_own_reward(task, single, inner, profile), terms


def _check_kind(model: Any) -> None:
    if not isinstance(model, BaseAlgorithm):
        raise InputError(
            f"Policy.from_sb3 needs a model, such as PPO.load(path), and this is a {type(model).__name__}."
        )
    if hasattr(model.policy, "lstm_actor"):
        raise recurrent(f"this {type(model).__name__}")
    if not (isinstance(model.action_space, Box) and isinstance(model.observation_space, Box)):
        raise InputError("Policy.from_sb3 needs a model whose observations and actions are continuous: both a Box.")


def _actions(model: Any, seen: Expression, clip: float) -> Expression:
    """As `model.predict` gives them."""
    policy, low, high = model.policy, model.action_space.low.astype(float), model.action_space.high.astype(float)
    seen = affine(lambda values: values.reshape(1, *model.observation_space.shape), seen.clipped(-clip, clip))
    with evaluating(policy):
        outputs = followed(policy, lambda inputs: policy._predict(inputs, deterministic=True), seen)
    return outputs.scaled((high - low) / 2, (high + low) / 2) if policy.squash_output else outputs.clipped(low, high)


def _unwrapped(env: Any) -> tuple[list[Any], Any]:
    """Stable-Baselines3's wrappers from the innermost outwards, and what they wrap."""
    if not isinstance(env, vec_env.VecEnvWrapper):
        return [], env.envs[0] if isinstance(env, vec_env.DummyVecEnv) else env
    if not isinstance(env, _VEC_WRAPPERS):
        raise InputError(f"Cannot tell what {type(env).__name__} does. If it changes no units, pass env= without it.")
    others, inner = _unwrapped(env.venv)
    return [*others, env], inner


def _single(env: Any) -> Any:
    """The Gymnasium environment, if it is in this process and built on one of ours."""
    if not isinstance(env, gymnasium.Env | vec_env.VecEnv | None):
        raise InputError(f"env= is a {type(env).__name__}, which Stable-Baselines3 does not train on. {_PASS_ENV}")
    return env if isinstance(env, gymnasium.Env) and type(env.unwrapped).step.__module__ in _OWN_STEPS else None


def _robot_of(env: Any) -> Profile:
    if isinstance(env, vec_env.VecEnv) and env.has_attr("robot"):
        return load_profile(env.get_attr("robot")[0])
    if isinstance(env, gymnasium.Env) and hasattr(env.unwrapped, "robot"):
        return load_profile(env.unwrapped.robot)
    raise InputError("Say which robot the model was trained for: Policy.from_sb3(model, 'robot.toml').")


def _by_spaces(spaces: Any, env: Any, observation_scale: Any) -> Any:
    """The wrappers that these spaces stand for. Only the usual spaces leave no doubt about the units."""
    seen, low, high, task = spaces.observation_space, spaces.action_space.low, spaces.action_space.high, env.task
    if not any((low == -most).all() and (high == most).all() for most in (1, task.action_max)):
        raise InputError(
            f"The model's actions, {low[0]:g} to {high[0]:g}, may be in the task's units or rescaled. {_PASS_ENV}"
        )
    env = wrappers.RescaleAction(env, low, high)
    if observation_scale is not None and seen.shape == env.observation_space.shape:
        return _divided(env, observation_scale)
    bounds, frames = env.observation_space.high, seen.high.size // len(task.observe)
    # VecFrameStack repeats each bound, where Gymnasium repeats the row.
    for padding, stacked in (("reset", np.tile(bounds, frames)), ("zero", np.repeat(bounds, frames))):
        if np.array_equal(seen.high.ravel(), stacked) and np.array_equal(seen.low, -seen.high):
            env = wrappers.FrameStackObservation(env, frames, padding_type=padding)
            return _divided(wrappers.ReshapeObservation(env, seen.shape), observation_scale)
    raise InputError(
        f"The model did not see the plain observations of the task {task.name!r}, and does not say what it saw. "
        f"{_PASS_ENV} If you only divided them, give observation_scale, and for a task of your own, task."
    )


def _divided(env: Any, observation_scale: Any) -> Any:
    shape = env.observation_space.shape
    scales = scales_of(observation_scale, len(env.unwrapped.task.observe), int(np.prod(shape))).reshape(shape)
    return wrappers.TransformObservation(env, lambda seen: seen / scales, env.observation_space)


def _shows_raw(env: Any, robot: Profile, task: Task) -> bool:
    return np.array_equal(Rehearsal(env, [], robot, task).show(task.typical), task.typical)


def _check_wrappers(model: Any, single: Any, vec_wrappers: list[Any]) -> None:
    seen = (vec_wrappers[-1] if vec_wrappers else single).observation_space
    is_known = not isinstance(single.unwrapped, StandIn)
    if seen.shape != model.observation_space.shape or (
        is_known and (seen != model.observation_space or single.action_space != model.action_space)
    ):
        raise InputError(f"The environment's spaces are not the model's. {_PASS_ENV}")
    for wrapper in wrappers_of(single) + vec_wrappers:
        statistics = vars(wrapper).get("obs_rms")
        if statistics and getattr(wrapper, "norm_obs", True) and statistics.count < 1:
            raise InputError(
                f"This {type(wrapper).__name__} has seen no observations, so it is not the one that the model was "
                "trained with. Pass that one, or restore its obs_rms."
            )


def _clip_of(normaliser: Any, sight: Affine, task: Task) -> float:
    """The clip costs the board a whole layer, so it is left out where no usual observation comes near it."""
    observed = len(task.observe)
    usual = np.abs(sight.offset) + task.typical @ np.abs(sight.matrix[:observed])
    matters = normaliser.norm_obs and normaliser.clip_obs < max(CLIP_MIN, usual.max())
    return float(normaliser.clip_obs) if matters else np.inf


def _saw_normalised(model: Any, sight: Affine, task: Task) -> bool:
    """Under VecNormalize, a model keeps a raw observation beside the last one that it saw, and saves both."""
    raw, last = model._last_original_obs, model._last_obs
    if raw is None or not isinstance(model, OffPolicyAlgorithm):
        return raw is not None
    if last is None or model.get_env() is not None:
        return False
    # With no VecNormalize, an off-policy learner keeps the observation before the last there instead.
    before, after = (
        dict(zip(task.observe, sight.undone(seen.reshape(len(seen), -1)).T, strict=False)) for seen in (raw, last)
    )
    # A command seldom changes, and a refusal costs less than a wrong policy.
    most = {"x_dot": SPEED_STEP_MAX, "speed_command": ROUNDING, "turn_command": ROUNDING} | {
        name: STEP_MAX_S * np.maximum(abs(before[rate]), abs(after[rate])) + STEP_NOISE
        for name, rate in RATE_OF.items()
        if rate in after
    }
    follows = np.all([abs(after[name] - before[name]) <= most[name] for name in most.keys() & after], axis=0)
    begins = np.all([abs(after[name]) <= START_MAX[name] for name in START_MAX.keys() & after], axis=0)
    return not (follows | begins).all()


def _with_own_reward(task: Task, single: Any, inner: Any, robot: Profile) -> Task:
    """A reward that takes other values than the task's observations, or is in another process, is not at hand."""
    wrapper = next((one for one in wrappers_of(single) if isinstance(one, CustomReward)), None)
    if wrapper and _shows_raw(wrapper.env, robot, task):
        return task.with_reward(wrapper.reward)
    is_elsewhere = isinstance(inner, vec_env.SubprocVecEnv) and any(inner.env_is_wrapped(CustomReward))
    return replace(task, missing=frozenset({"reward"})) if wrapper or is_elsewhere else task
