"""Episodes of a task in many copies at once. Every environment, the robot's too, is an adapter over this."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from sim.envs.commands import CommandRules, draw_commands
from sim.envs.options import ResetOptions
from sim.envs.table import ROW, STREAM_LENGTH, STREAM_RANGE, Mask, Table
from sim.errors import InputError, RobotError
from sim.files import explain
from sim.jit import kernel
from sim.model import noise
from sim.model.dynamics import clip
from sim.model.limits import Breach, force_bound, force_step, limit_force
from sim.model.motors import FORCE_MAX
from sim.model.profile import Profile, RobotProfile
from sim.tasks.balance import BALANCE, balance_reward
from sim.tasks.drive import DRIVE, drive_reward
from sim.tasks.lqr import newtons_per_action
from sim.tasks.signals import OBSERVABLE, Signals
from sim.tasks.task import Array, Formula, Task

MAX_COPIES = 1_000_000


class Backend(Protocol):
    """Where the motion comes from: a simulation, or a robot at the end of a link."""

    def seed(self, rng: np.random.Generator) -> None: ...

    def restart(self, table: Table, mask: Mask, start: dict[str, float]) -> None:
        """Write the first signals of the masked copies, with x from home."""

    def step(self, table: Table) -> None:
        """Apply the wheels' forces for one period. Write the signals, the duty, and any cause of termination."""


class _Rules(NamedTuple):
    """They travel as an array, which reaches compiled code faster. Each observation's row and bound follow them."""

    newtons_per_action: float  # for one wheel, as are the next two
    force_max: float
    force_step: float
    built_in_reward: float  # its number, or 0. These are compiled in, since a call from Python costs more than they do


_RULE: Any = _Rules(*range(len(_Rules._fields)))
_BALANCE, _DRIVE = 1, 2


def check_copies(copies: int) -> None:
    if not 1 <= copies <= MAX_COPIES:
        raise InputError(f"Cannot simulate {copies} copies. Ask for 1 to {MAX_COPIES:,}.")


def no_episode() -> RobotError:
    return RobotError("No episode is running: it has ended or not begun. Call reset() before step().")


class Batch:
    """Copies never restart by themselves: adapters differ in when that happens."""

    def __init__(self, backend: Backend, profile: Profile, task: Task, copies: int, max_episode_steps: int) -> None:
        if max_episode_steps < 1:
            raise InputError(f"max_episode_steps is {max_episode_steps}. It must be at least 1.")
        self.backend, self.task, self.copies, self.max_episode_steps = backend, task, copies, max_episode_steps
        self.options = ResetOptions()  # for the episodes that begin from now on
        self.table: Table = np.zeros((len(ROW), copies))
        self._make_views()
        self._shape, self._everywhere = (copies, len(task.observe)), np.ones(copies, np.bool_)
        self._commands = CommandRules.of(profile, task)
        self._commanded, self._on_rails = self._commands.varies, not isinstance(profile, RobotProfile)

        limits = FORCE_MAX, math.inf
        if isinstance(profile, RobotProfile):
            limits = force_bound(profile, task.steers), force_step(profile)
        built_in = {BALANCE.reward: _BALANCE, DRIVE.reward: _DRIVE}.get(task.reward, 0)
        self._own_code = not built_in or task.ends is not None
        self._own_reward = None if built_in else task.reward
        per_action = newtons_per_action(profile, task) if task.steers else 0.5  # one force is for both wheels
        observed = [(getattr(ROW, name), OBSERVABLE[name].bound) for name in task.observe]
        self._rules = np.array([*_Rules(per_action, limits[0] / 2, limits[1] / 2, built_in), *np.ravel(observed)])

        # Compile, and try the user's code, before any motor is live.
        trial, observations = self.table[:, :1].copy(), np.empty((1, self._shape[1]), np.float32)
        _apply_one(self._rules, trial, 0.0, 0.0)
        _conclude(self._rules, trial, observations)
        _begin(self._rules, trial, np.ones(1, bool), 0.0, 0.0, 0.0, observations)
        _clear(trial, np.ones(1, bool), 1)
        for mask in (None, np.ones(1, bool)) if self.takes_commands else ():
            draw_commands(tuple(self._commands), trial, mask)
        with np.errstate(all="ignore"):
            for name in ("reward", "ends") * self._own_code:
                self._evaluated(name, getattr(task, name) or (lambda _: 0))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("signals", "first")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    def reset(self, rng: np.random.Generator, period: int | None = None) -> Array:
        """Draw a new population of robots, and begin."""
        self.backend.seed(rng)
        return self.begin(rng, period)

    def begin(self, rng: np.random.Generator, period: int | None = None) -> Array:
        """Start every copy. Those `period` apart get common random numbers: the same robots, commands and noise."""
        streams = rng.random(period or self.copies) * STREAM_RANGE
        self.table[ROW.stream] = streams if period is None else np.resize(streams, self.copies)
        return self.restart(self._everywhere, np.empty(self._shape, np.float32))

    def restart(self, mask: Mask, observations: Array) -> Array:
        """Begin a new episode in the masked copies, and overwrite their observations."""
        asked = self.options
        _clear(self.table, mask, asked.steps or self.max_episode_steps)
        self.backend.restart(self.table, mask, asked.start)
        placed = self._on_rails or "x" in asked.start  # then the goal is measured from home, and not from the robot
        goal_range = 0.0 if placed or asked.goal is not None else self._commands.goal_m
        if self._commanded:
            draw_commands(tuple(self._commands), self.table, mask)
        _begin(self._rules, self.table, mask, float(not placed), asked.goal or 0.0, goal_range, observations)
        return observations

    def set_command(self, speed: float, turn_rate: float) -> None:
        if not self.takes_commands:
            raise InputError("This task observes no speed or turn command. Make the environment with task='drive'.")
        self._commands, self._commanded = self._commands.held_at(speed, turn_rate), True

    def step(self, actions: Any) -> Array:
        """The observations. The table has the rest."""
        try:
            given = np.ascontiguousarray(actions, np.float32).reshape(self.copies, self.task.outputs)
        except (TypeError, ValueError):
            given = None
        if given is None or not _apply_all(self._rules, self.table, given):
            what = "pairs of finite numbers" if self.task.steers else "finite forces in newtons"
            raise InputError(f"The actions must be {self.copies} {what}, one for each copy.")
        return self._advance()

    def step_one(self, action: Any) -> Array:
        """As `step`, for a batch of one, and quicker."""
        left, right = self.task.action_of(action)
        _apply_one(self._rules, self.table, left, right)
        return self._advance()

    @property
    def takes_commands(self) -> bool:
        return self._commands.speed_max > 0 or self._commands.turn_max > 0

    @property
    def rewards(self) -> Table:
        return np.array(self.table[ROW.reward])

    @property
    def terminated(self) -> Mask:
        return np.asarray(self.table[ROW.cause] != 0)

    @property
    def truncated(self) -> Mask:
        return np.asarray(self.table[ROW.step] >= self.table[ROW.last_step])

    def _make_views(self) -> None:
        shown = self.table.view()
        shown.flags.writeable = False
        self.signals = Signals(*shown[: len(Signals._fields)])
        self.first: Any = shown[:, 0].data  # the first copy's column, as plain floats

    def _advance(self) -> Array:
        self.backend.step(self.table)
        if self._commanded:
            draw_commands(tuple(self._commands), self.table, None)
        observations = np.empty(self._shape, np.float32)
        _conclude(self._rules, self.table, observations)
        if self._own_code:
            self._run_own_code()
        return observations

    def _run_own_code(self) -> None:
        if self._own_reward:
            self.table[ROW.reward] = rewards = self._evaluated("reward", self._own_reward)
            if not np.isfinite(rewards).all():
                raise InputError("The task's reward is not finite for some states. Look for a division or a logarithm.")
        if self.task.ends:
            self.table[ROW.cause, (self._evaluated("ends", self.task.ends) != 0) & ~self.terminated] = Breach.TASK

    def _evaluated(self, name: str, code: Formula) -> Table:
        try:
            values = np.asarray(code(self.signals), np.float64)
        except Exception as error:
            where = explain(error, getattr(getattr(code, "__code__", None), "co_filename", "It"))
            raise InputError(
                f"The task's {name} failed. {where.rstrip('.')}. It gets an array for each of "
                f"{', '.join(Signals._fields)}, so use numpy's functions, and & or | for `and` or `or`."
            ) from error
        if values.shape not in ((), (self.copies,)):
            raise InputError(
                f"The task's {name} must give one number for each of {self.copies} robots, and gave shape "
                f"{values.shape}. Use numpy's functions, and index an observation with observation[..., 0]."
            )
        return values


@kernel
def _apply(rules: Any, table: Any, i: int, left: float, right: float) -> None:
    most, step, scale = rules[_RULE.force_max], rules[_RULE.force_step], rules[_RULE.newtons_per_action]
    left = table[ROW.force_left, i] = limit_force(scale * left, table[ROW.force_left, i], most, step)
    right = table[ROW.force_right, i] = limit_force(scale * right, table[ROW.force_right, i], most, step)
    table[ROW.force, i] = left + right
    table[ROW.step, i] += 1


@kernel
def _apply_one(rules: Any, table: Any, left: float, right: float) -> None:
    _apply(rules, table, 0, left, right)


@kernel
def _apply_all(rules: Any, table: Any, actions: Any) -> bool:
    """It changes nothing, and returns False, if an action is not finite."""
    flat, bad = actions.reshape(-1), 0
    for i in range(len(flat)):
        bad += not abs(flat[i]) < np.inf
    for i in range(len(actions) * (bad == 0)):
        _apply(rules, table, i, actions[i, 0], actions[i, -1])
    return bad == 0


@kernel
def _conclude(rules: Any, table: Any, observations: Any) -> None:
    """Separate loops over separate rows, so that each one vectorises."""
    x, speed, tilt, tilt_rate = table[ROW.x], table[ROW.x_dot], table[ROW.theta], table[ROW.theta_dot]
    goal, jitter, reward = table[ROW.goal], table[ROW.jitter], table[ROW.reward]
    left, right = table[ROW.duty_left], table[ROW.duty_right]
    left_before, right_before = table[ROW.duty_left_before], table[ROW.duty_right_before]
    for i in range(len(x)):
        x[i] -= goal[i]
    for i in range(len(x)):
        jitter[i] = (abs(left[i] - left_before[i]) + abs(right[i] - right_before[i])) / 2
        left_before[i], right_before[i] = left[i], right[i]
    if rules[_RULE.built_in_reward] == _BALANCE:
        for i in range(len(x)):
            reward[i] = balance_reward(x[i], speed[i], tilt[i], tilt_rate[i])
    elif rules[_RULE.built_in_reward] == _DRIVE:
        turn_rate, wanted_speed, wanted_turn = table[ROW.turn_rate], table[ROW.speed_command], table[ROW.turn_command]
        for i in range(len(x)):
            reward[i] = drive_reward(speed[i], turn_rate[i], tilt_rate[i], wanted_speed[i], wanted_turn[i], jitter[i])
    _observe(rules, table, 0, len(x), observations)


@kernel
def _observe(rules: Any, table: Any, first: int, end: int, observations: Any) -> None:
    for k in range(observations.shape[1]):
        values, bound = table[int(rules[len(_RULE) + 2 * k])], rules[len(_RULE) + 2 * k + 1]
        for i in range(first, end):
            observations[i, k] = clip(values[i], bound)


@kernel
def _clear(table: Any, mask: Any, last_step: int) -> None:
    for i in range(len(mask)):
        if mask[i]:
            stream = table[ROW.stream, i] + STREAM_LENGTH  # its own stretch, however long the last episode ran
            table[:, i] = 0
            table[ROW.stream, i], table[ROW.last_step, i] = stream, last_step


@kernel
def _begin(
    rules: Any, table: Any, mask: Any, from_robot: float, goal: float, goal_range: float, observations: Any
) -> None:
    for i in range(len(mask)):
        if mask[i]:
            drawn = goal_range * noise.uniform(int(table[ROW.stream, i]) - 1)
            table[ROW.goal, i] = from_robot * table[ROW.x, i] + goal + drawn
            table[ROW.x, i] -= table[ROW.goal, i]
            _observe(rules, table, i, i + 1, observations)
