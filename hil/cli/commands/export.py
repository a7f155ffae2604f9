from argparse import Namespace

from hil.cli.inputs import chosen_profile
from hil.cli.terminal import Report
from hil.mock.model import model_xml
from sim.files import Kind, replacing
from sim.model.profile_file import load_robot


def main(options: Namespace) -> Report:
    options.out = options.out or "robot.xml"
    robot = load_robot(chosen_profile(options))
    with replacing(options.out, Kind.MODEL) as scratch:
        scratch.write_text(model_xml(robot), encoding="utf-8")
    text = f"Wrote {options.out}, a MuJoCo model of {robot.name!r}. Its two controls are the motors' volts."
    return Report({"out": options.out}, text)
