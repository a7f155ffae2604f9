"""A command's time with the robot, and every way out of it."""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import numpy as np

from hil.cli.live import LiveView
from hil.cli.terminal import say
from hil.link.connection import Connection
from hil.link.messages import Want
from hil.robot.connect import connect, take_down
from hil.robot.env import RobotEnv
from hil.robot.stand import leave, wait_for_pick_up
from hil.setup.bench import Bench
from sim.errors import LinkError
from sim.model.profile import RobotProfile


@contextmanager
def recorded_env(options: Namespace, robot: RobotProfile, **settings: Any) -> Iterator[tuple[RobotEnv, LiveView]]:
    with RobotEnv(options.port, robot, say=say, **settings) as env:
        env.np_random = np.random.default_rng(options.seed)
        say(f"Recording in {env.record(options.record, options.command, {'options': vars(options)}).folder}")
        gc.freeze()  # a full collection over the imported libraries would take several ticks
        with _until_picked_up(env.link, options), LiveView(env.link) as view:
            yield env, view


@contextmanager
def open_bench(options: Namespace, robot: RobotProfile) -> Iterator[Bench]:
    with closing(connect(options.port, robot, say)) as link:
        link.start()
        try:
            take_down(link, say)  # an earlier command may have left it holding
            with _until_picked_up(link, options):
                yield Bench(link, say)
        finally:
            leave(link, say)


@contextmanager
def _until_picked_up(link: Connection, options: Namespace) -> Iterator[None]:
    """At a terminal, keep the robot up until the user has it. Ctrl-C during that cuts the motors."""
    wait = sys.stdin.isatty() and sys.stderr.isatty() and not options.yes
    try:
        yield
    except SystemExit:
        wait = False
        raise
    finally:
        with suppress(LinkError):
            try:
                if wait:
                    wait_for_pick_up(link, say)
            except KeyboardInterrupt:
                link.request(Want.STOP)
                say("Motors cut.")
