"""A policy: a network, with the profile that it was trained for. Its file holds arrays and JSON, never code."""

import json
import zipfile
import zlib
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from hil.learn.network import Layer, Network
from hil.link.messages import Activation
from sim.errors import InputError
from sim.files import StrPath, check_readable, replacing
from sim.profile import Profile, Robot
from sim.profile_file import ProfileLike, load_profile, parse_profile

FORMAT = 1
LIMIT_BYTES = 40_000_000
_MUST_MATCH = ("link.rate_hz", "wheels.radius_m", "motor.gear_ratio")
_TOLERANCE = 0.05  # a wheel measured again is no other wheel


class _Description(BaseModel):
    format: int
    activations: list[Literal["linear", "relu", "tanh"]]
    robot: dict[str, Any]
    fitted_from: dict[str, Any] | None


class Policy(Network):
    """`policy(observation)` gives an action.

    `robot` is the profile that it was trained for. After fine-tuning that is the fitted profile, and
    `fitted_from` is the user's own at the time.
    """

    def __init__(self, layers: list[Layer], robot: Profile, fitted_from: Robot | None = None) -> None:
        super().__init__(layers)
        self.robot, self.fitted_from = robot, fitted_from

    @classmethod
    def from_sb3(cls, model: Any, robot: ProfileLike | None = None, observation_scale: Any = 1.0) -> Self:
        """The deterministic policy of a PPO, A2C, SAC, TD3 or DDPG model with an MlpPolicy.

        Its action space may be newtons or rescaled. If it saw `observation / observation_scale`, say so.
        `robot` is by default that of the model's environment.
        """
        from hil.learn.sb3 import layers_of, robot_of

        first, *rest = layers_of(model)
        return cls(
            [first.after_scaling(1 / np.asarray(observation_scale)), *rest], load_profile(robot or robot_of(model))
        )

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
        )
        arrays: dict[str, Any] = {"description": description.model_dump_json()}
        for number, layer in enumerate(self.layers):
            arrays[f"weights_{number}"], arrays[f"biases_{number}"] = layer.weights, layer.biases
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    def profile_for(self, current: ProfileLike) -> Profile:
        """The profile to run this policy with: the current one, plus what fine-tuning found.

        A fitted value gives way where the user has changed that field since. Another rate, wheel or
        gearing is refused.
        """
        current = load_profile(current)
        if type(current) is not type(self.robot):
            raise InputError(
                f"The policy was trained for {self.robot.name!r}, which is another kind of robot than "
                f"{current.name!r}. Train one for it with `hil train`."
            )
        if not isinstance(current, Robot) or not isinstance(self.robot, Robot):
            return current
        trained, now = self.robot.values(), current.values()
        for name in _MUST_MATCH:
            if abs(now[name] / trained[name] - 1) > _TOLERANCE:
                raise InputError(
                    f"The policy was trained for {name} = {trained[name]:g}, and this robot has {now[name]:g}. "
                    "Train one for it with `hil train`."
                )
        then = (self.fitted_from or self.robot).values()
        return current.changed({name: trained[name] for name in now if now[name] == then[name]})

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
        fitted_from = Robot.model_validate(description.fitted_from) if description.fitted_from else None
        return cls(layers, parse_profile(description.robot, "its profile"), fitted_from)
