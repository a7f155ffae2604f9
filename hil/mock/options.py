"""A mock described in words, as `mock://?...` and `hil mock` give them."""

from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hil.deploy.block import block_of
from hil.learn.policy import Policy
from hil.mock.device import Mock
from hil.mock.hand import Manner
from hil.mock.mismatch import off_by, worn
from sim.errors import InputError
from sim.profile import Robot
from sim.profile_file import load_robot


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    robot: str | None = None
    seed: int = Field(0, ge=0)
    mismatch: float = 0.0
    worn: bool = False
    policy: str | None = None  # stored, as by `hil deploy`
    fault: list[str] = []
    tremble_deg: float = Field(Manner.tremble_deg, ge=0, le=5)
    let_go_s: float = Field(Manner.let_go_s, ge=0, le=60)

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"The mock's option {problem['loc'][0]!r} is wrong: {problem['msg'].lower()}. "
                f"It takes {', '.join(cls.model_fields)}."
            ) from None

    @classmethod
    def from_url(cls, url: str) -> Self:
        parts = urlsplit(url)
        if parts.netloc or parts.path.strip("/"):
            raise InputError(f"Cannot read {url!r}. Options follow a question mark: mock://?robot=tumbller.")
        query = parse_qs(parts.query, keep_blank_values=True)
        return cls.of({key: values if key == "fault" else values[-1] for key, values in query.items()})

    def build(self, default: Robot | str = "reference", **more: Any) -> Mock:
        profile = load_robot(self.robot or default)
        robot = off_by(profile, self.mismatch, self.seed) if self.mismatch else profile
        robot = worn(robot, self.seed) if self.worn else robot
        mock = Mock(robot, seed=self.seed, faults=self.fault, manner=Manner(self.tremble_deg, self.let_go_s), **more)
        if self.policy:
            mock.board.store(block_of(Policy.load(self.policy), profile))
            mock.board.reset()
        return mock
