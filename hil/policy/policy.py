"""A policy: a network, with the profile that it was trained for. Its file holds arrays and JSON, never code."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from hil.link.messages import Activation
from hil.policy.network import Layer, Network
from sim.errors import InputError
from sim.files import Kind, StrPath, check_readable, replacing
from sim.model.profile import Profile, RobotProfile
from sim.model.profile_file import ProfileLike, load_profile, parse_profile

FORMAT = 1
LIMIT_BYTES = 40_000_000
_MUST_MATCH = ("link.rate_hz", "wheels.radius_m", "motor.gear_ratio")
_TOLERANCE = 0.05  # a wheel measured again is no other wheel

Fitted = dict[str, float]  # the values that one fine-tuning set, by dotted name


class _Description(BaseModel):
    format: int
    activations: list[Literal["linear", "relu", "tanh"]]
    robot: dict[str, Any]
    fitted_from: dict[str, Any] | None
    earlier_fits: list[Fitted] = []


class Policy(Network):
    """`policy(observation)` gives an action.

    `robot` is the profile that it was trained for. After fine-tuning that is the fitted profile, and
    `fitted_from` is the user's own at the time. `earlier_fits` are what the fine-tunings before that found,
    so that such a value is never taken for the user's edit.
    """

    def __init__(
        self,
        layers: list[Layer],
        robot: Profile,
        fitted_from: RobotProfile | None = None,
        earlier_fits: Sequence[Fitted] = (),
    ) -> None:
        super().__init__(layers)
        self.robot, self.fitted_from, self.earlier_fits = robot, fitted_from, tuple(earlier_fits)

    @classmethod
    def from_sb3(
        cls, model: Any, robot: ProfileLike | None = None, observation_scale: Any = None, *, env: Any = None
    ) -> Self:
        """The deterministic policy of a PPO, A2C, SAC, TD3 or DDPG model with an MlpPolicy.

        `env` is the environment that it was trained in, with its wrappers, and by default the model's own.
        What those do to observations and actions becomes part of the network. `robot` is by default that
        environment's. A model with no environment must have acted in +-10 N, or +-1 for that; if it saw
        `observation / observation_scale`, say so.
        """
        from hil.policy.from_sb3 import converted, robot_of

        env = model.get_env() if env is None and hasattr(model, "get_env") else env
        return cls(converted(model, env, observation_scale), load_profile(robot or robot_of(env)))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        file = check_readable(path, "policy", LIMIT_BYTES)
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > LIMIT_BYTES:
                    raise InputError(f"It unpacks to more than {LIMIT_BYTES:,} bytes.")
                if "policy.pth" in archive.namelist():
                    raise InputError("It is a Stable-Baselines3 model. Convert it with Policy.from_sb3.")
            with np.load(file, allow_pickle=False) as arrays:
                return cls._from_arrays(arrays)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except (zipfile.BadZipFile, zlib.error, ValidationError, ValueError, KeyError, TypeError, OSError,
                EOFError, RuntimeError, MemoryError):  # fmt: skip
            raise InputError(f"{file} is damaged, or is not a policy. Make one with `hil train`.") from None

    def save(self, path: StrPath) -> None:
        description = _Description(
            format=FORMAT,
            activations=[layer.activation.name.lower() for layer in self.layers],  # type: ignore[misc]
            robot=self.robot.model_dump(),
            fitted_from=self.fitted_from.model_dump() if self.fitted_from else None,
            earlier_fits=list(self.earlier_fits),
        )
        arrays: dict[str, Any] = {"description": description.model_dump_json()}
        for number, layer in enumerate(self.layers):
            arrays[f"weights_{number}"], arrays[f"biases_{number}"] = layer.weights, layer.biases
        with replacing(path, Kind.POLICY) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    def profile_for(self, current: ProfileLike) -> Profile:
        """The profile to run this policy with: the current one, plus what fine-tuning found.

        If the user has edited a field since, their value is used instead of the fitted one. Another rate,
        wheel or gearing is refused.
        """
        current = load_profile(current)
        if type(current) is not type(self.robot):
            raise InputError(
                f"The policy was trained for {self.robot.name!r}, which is another kind of robot than "
                f"{current.name!r}. Train one for it with `hil train`."
            )
        if not isinstance(current, RobotProfile) or not isinstance(self.robot, RobotProfile):
            return current
        trained, now = self.robot.values(), current.values()
        for name in _MUST_MATCH:
            if abs(now[name] / trained[name] - 1) > _TOLERANCE:
                raise InputError(
                    f"The policy was trained for {name} = {trained[name]:g}, and this robot has {now[name]:g}. "
                    "Train one for it with `hil train`."
                )
        own, then = self.without_fits(current).values(), (self.fitted_from or self.robot).values()
        return current.changed({name: trained[name] for name in now if own[name] == then[name]})

    def without_fits(self, current: RobotProfile) -> RobotProfile:
        """The user's own profile, where `current` may hold values that this policy's fine-tunings found."""
        own, fits = self.fitted_from.values() if self.fitted_from else {}, self._fits()
        fitted = [name for name, value in current.values().items() if any((name, value) in fit.items() for fit in fits)]
        return current.changed({name: own[name] for name in fitted})

    def successor(self, layers: list[Layer], fitted: RobotProfile, current: RobotProfile) -> Self:
        """The result of fine-tuning this policy on a robot that was opened with the profile `current`."""
        return type(self)(layers, fitted, self.without_fits(current), self._fits())

    def _fits(self) -> list[Fitted]:
        if not self.fitted_from or not isinstance(self.robot, RobotProfile):
            return []
        own, values = self.fitted_from.values(), self.robot.values()
        latest = {name: value for name, value in values.items() if isinstance(value, float) and value != own[name]}
        return [*self.earlier_fits, latest]

    @classmethod
    def _from_arrays(cls, arrays: Any) -> Self:
        data = json.loads(str(arrays["description"]))
        if data["format"] != FORMAT:
            raise InputError(f"It has format {data['format']!r}, and this version reads {FORMAT}. Upgrade the package.")
        description = _Description.model_validate(data)
        layers = []
        for number, activation in enumerate(description.activations):
            weights, biases = (arrays[f"{part}_{number}"] for part in ("weights", "biases"))
            if not weights.dtype == biases.dtype == np.float32:
                raise TypeError(weights.dtype)
            layers.append(Layer(weights, biases, Activation[activation.upper()]))
        fitted_from = RobotProfile.model_validate(description.fitted_from) if description.fitted_from else None
        return cls(layers, parse_profile(description.robot, "its profile"), fitted_from, description.earlier_fits)
