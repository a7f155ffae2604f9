"""The robot as a Gymnasium environment."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from hil.link.connection import Connection
from hil.link.messages import X_SCALE, Cause, Command, Flag, Launch, Mode, Request, Telemetry, Want
from hil.link.port import PortLike
from hil.recording.writer import Recorder
from hil.robot.causes import describe
from hil.robot.connect import connect, is_mock, say_aloud
from hil.robot.delay import check_delay
from hil.robot.drops import Drops
from hil.robot.safety import Ending, Safety, pose_of
from hil.robot.stand import SETTLE_S, STAND_UP_S, Say, Stand, leave
from sim.envs.base import PendulumEnv
from sim.envs.options import ResetOptions
from sim.errors import InputError, LinkError, RobotError
from sim.files import StrPath
from sim.jit import kernel
from sim.model.check import check, require_fit
from sim.model.limits import Envelope
from sim.model.profile import RobotProfile
from sim.model.profile_file import ProfileLike, load_robot
from sim.tasks import task
from sim.tasks.task import Array, Info, Step

_CONFIGURED = int(Flag.CONFIGURED)
_LATE = describe(Cause.LATE)
_MOTORS_OFF = (Mode.OFF, Mode.FAULT)


class RobotEnv(PendulumEnv):
    """A real or mock robot, with the spaces, reward, info and endings of `sim.BalanceEnv`.

    Start: `reset` waits for a settled hold, and for the user if the robot is down. Its options are `goal`
    (metres ahead; else drawn from up to 0.3), `steps` (this episode's length) and `settle_s` (the longest
    wait for calm).
    Step: sends the force and returns on the device's next state. `info["ticks"]` says how many periods
    that took, and `info["driver"]` whether "host" or "hold" drove.
    End: terminated at a limit, a take-over or a fall; truncated by time, lateness or a fault.
    `info["cause"]` says why. The robot then holds itself up.
    """

    robot: RobotProfile

    def __init__(
        self,
        port: PortLike | None = None,
        robot: ProfileLike | None = None,
        max_episode_steps: int = task.EPISODE_STEPS,
        render_mode: str | None = None,
        *,
        record: StrPath | None = None,
        stand_up_s: float = STAND_UP_S,
        on_board: bool = False,
        say: Say = say_aloud,
    ) -> None:
        if robot is None and not is_mock(port):
            raise InputError(
                "Say which robot this is, as in RobotEnv(port, robot='robot.toml'): "
                "another robot's wiring can run a motor flat out."
            )
        profile = load_robot("reference" if robot is None else robot)
        require_fit(profile)
        for finding in check(profile):
            say(finding.words)
        super().__init__(profile, max_episode_steps, render_mode)
        self.own_robot = profile  # as given, while `robot` follows `configure`
        self.recorder: Recorder | None = None
        self.goal = 0.0  # m from home
        self.host_seconds = 0.0  # spent in episodes
        self.stand_up_s = stand_up_s
        self._on_board = on_board
        self._safety = Safety(profile)
        self._episode = 0
        self._in_job = False
        self._may_ask = True  # the user to stand the robot up
        self._was_late = False
        _observe((0.0, 0.0, 0.0, 0.0), np.empty(4, np.float32))  # compile before any motor is live

        self.link = link = connect(port, profile, say)
        self._paced = link.port.lock_step is not None
        with ExitStack() as self._closers:
            self._closers.callback(link.close)
            link.start(on_board)
            if record is not None:
                self.record(record)
            closers = self._closers.pop_all()
        self._closers = closers
        self.drops = Drops(link)
        self._stand = Stand(link, say, lambda: link.configure(link.robot, on_board))
        self._leave = weakref.finalize(self, _leave, link, closers, say)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Info]:
        asked = ResetOptions.of(options, self.robot)
        super().reset(seed=seed)
        offset = self.np_random.uniform(-task.GOAL_RANGE_M, task.GOAL_RANGE_M)
        offset = offset if asked.goal is None else asked.goal
        self._last_step = asked.steps or self.max_episode_steps
        self._end_episode()
        if seed is not None and self.link.port.lock_step:
            self.link.port.lock_step.restart(seed)
            self.drops.forget_pose()
            self.link.start(self._on_board)
        if self._was_late:
            check_delay(self.link)
        self._answering = self._settle(SETTLE_S if asked.settle_s is None else asked.settle_s)
        self._may_ask, self._was_late = not self._in_job, False
        self._episode = (self._answering.episode + 1) & 0xFFFF
        self.goal = pose_of(self._answering)[0] + offset
        self.force, self.steps, self.running = 0.0, 0, True
        observation, _, info = self._report(self._answering, 0, 0, "hold", "")
        return observation, info

    def step(self, action: Array) -> Step:
        if not self.running:
            raise task.no_episode()
        duty = 0
        try:
            # The first command answers the newest state, however long ago `reset` was.
            if self.link.catch_up() and not self.steps:
                self._answering = self.link.next_telemetry()
            duty = self._command(action)
            state = self.link.next_telemetry()
            ending = self._safety.ending(state, self._episode, self.steps + 1)
        except LinkError as error:
            state, ending = self.link.telemetry, Ending(str(error), False)
        except BaseException:
            self._end_episode()
            raise
        ticks = (state.sequence - self._answering.sequence) & 0xFFFF
        if not state.flags & _CONFIGURED:  # a restarted device counts anew
            ticks = 1
        terminated = ending is not None and ending.terminated
        obeyed = state.episode == self._episode and (state.mode == Mode.HOST or (terminated and ticks == 1))
        self._answering = state
        self.steps += 1
        self.host_seconds += self.robot.dt * (ticks if obeyed else 1)
        truncated = (ending is not None and not terminated) or self.steps >= self._last_step
        if terminated or truncated:
            self._end_episode()
        cause = self._real_cause(state, ending.cause) if ending else ""
        observation, reward, info = self._report(state, duty, ticks, "host" if obeyed else "hold", cause)
        return observation, reward, terminated, truncated, info

    def configure(self, robot: ProfileLike, hold_as: RobotProfile | None = None) -> None:
        """Use another profile of the same robot from now on, such as a fitted one. It keeps holding.

        With `hold_as`, the device balances by that profile, and `robot` rules the episodes.
        """
        robot = load_robot(robot)
        self._end_episode()
        self._safety = Safety(robot)
        self.link.configure(hold_as or robot, envelope=Envelope.of(robot))
        self.robot = robot

    def record(self, parent: StrPath, label: str = "env", settings: Mapping[str, Any] | None = None) -> Recorder:
        """Record every state from now on, in a new dated folder inside `parent`."""
        self.recorder = recorder = Recorder(parent, self.own_robot, label, settings)
        self._closers.callback(recorder.close)
        self.link.listeners.append(recorder.listener(self.link))
        return recorder

    @contextmanager
    def job(self) -> Iterator[None]:
        """Only the first `reset` in this block asks for the robot to be stood up.

        A later one raises the cause if the motors have gone off, so that picking the robot up ends the job.
        """
        self._in_job = True
        try:
            yield
        finally:
            self._in_job, self._may_ask = False, True

    def watch(self, seconds: float) -> str:
        """Let the robot hold for a while. Returns the cause if its motors go off meanwhile."""
        for _ in range(round(seconds / self.robot.dt)):
            if self.link.next_telemetry().mode in _MOTORS_OFF:
                self.drops.decide()
                return self.drops.why_off
        return ""

    @property
    def falls(self) -> int:
        """How often the robot has fallen or been dropped. `drops.causes` says why."""
        return len(self.drops.causes)

    def stop(self) -> None:
        """Cut the motors at once. A standing robot drops."""
        self.running = False
        self.link.request(Want.STOP)

    def close(self) -> None:
        """Leave the robot holding, for up to ten minutes or until it is picked up."""
        self.running = False
        self._leave()
        super().close()

    def _settle(self, settle_s: float) -> Telemetry:
        try:
            state = self._stand.settle(self.stand_up_s, settle_s, self._may_ask)
        except RobotError:
            self.drops.decide()
            raise
        if state.mode in _MOTORS_OFF:
            self.drops.decide()
            raise RobotError(self.drops.why_off)
        return state

    def _real_cause(self, state: Telemetry, seen: str) -> str:
        """One state cannot tell a lift from a drop, nor a slow link from a slow program."""
        if state.mode in _MOTORS_OFF:
            self.drops.decide()
            return self.drops.why_off
        if seen == _LATE:
            self._was_late = True
            try:
                check_delay(self.link)
            except LinkError as error:
                return str(error)
        return seen

    def _command(self, action: Array) -> int:
        state = self._answering
        if self._on_board:
            self.force = state.force_cn / 100
            self.link.send(Launch(round(self.goal * X_SCALE), self._episode))
            duty = state.duty
        else:
            self.force, duty = self._safety.command(action, self.force, state)
            # Twice, so that one damaged byte loses nothing.
            self.link.send(Command(state.sequence, duty, self._episode), copies=2)
        if self.recorder:
            self.recorder.task = self.goal, self.force
        return duty

    def _end_episode(self) -> None:
        if self.running:
            self.running = False
            with suppress(LinkError):  # the device holds by itself when commands stop
                self.link.send(Request(Want.HOLD), copies=2)

    def _report(self, state: Telemetry, duty: int, ticks: int, driver: str, cause: str) -> tuple[Array, float, Info]:
        x, speed, tilt, tilt_rate = pose_of(state)
        self.state = x - self.goal, speed, tilt, tilt_rate
        observation = np.empty(4, np.float32)
        reward = _observe(self.state, observation)
        info = task.step_info(self.state, self.force, self.steps)
        info["duty"], info["cause"], info["ticks"], info["driver"] = duty, cause, ticks, driver
        self._show()
        return observation, reward, info


@kernel
def _observe(state: Any, observation: Array) -> float:
    task.observe(state, observation)
    return float(task.reward(*state))


def _leave(link: Connection, closers: ExitStack, say: Say) -> None:
    """Runs once: on `close`, or when the environment is dropped or the program ends without it."""
    with closers:
        leave(link, say)
