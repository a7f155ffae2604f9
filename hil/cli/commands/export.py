from argparse import Namespace
from pathlib import Path

from hil.cli.inputs import chosen_policy, chosen_profile
from hil.cli.terminal import Report
from sim.errors import InputError
from sim.files import Kind, replacing
from sim.model.profile_file import load_robot


def main(options: Namespace) -> Report:
    default = "policy.onnx" if options.policy else "robot.xml"
    out = options.out or default
    if Path(out).suffix.lower() != Path(default).suffix:
        raise InputError(
            f"Cannot write {out}: a policy is exported to .onnx, as in `hil export policy.npz`, "
            "and with no policy the robot is exported to .xml."
        )
    return Report({"out": out}, _policy(options, out) if options.policy else _model(options, out))


def _policy(options: Namespace, out: str) -> str:
    from hil.policy.policy import Policy
    from sim.tasks.lqr import lqr

    policy = chosen_policy(options) or Policy.from_lqr(lqr(chosen_profile(options)))
    policy.export(out)
    return (
        f"Wrote {out}, which acts in onnxruntime as the policy does. Call it {1 / policy.robot.dt:g} times a second.\n"
        f"`observation` is {', '.join(policy.task.observe)}. `state` is zeros at first, and then the last `next_state`."
    )


def _model(options: Namespace, out: str) -> str:
    from hil.mock.model import model_xml

    robot = load_robot(chosen_profile(options))
    with replacing(out, Kind.MODEL) as scratch:
        scratch.write_text(model_xml(robot), encoding="utf-8")
    return f"Wrote {out}, a MuJoCo model of {robot.name!r}. Its two controls are the motors' volts."
