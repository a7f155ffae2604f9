import shlex
from argparse import Namespace

from hil.cli.inputs import chosen_profile
from hil.cli.session import recorded_env
from hil.cli.terminal import Report, say
from hil.learn.policy import Policy
from hil.recording.reader import Recording
from sim.files import check_writable
from sim.profile_file import load_robot


def main(options: Namespace) -> Report:
    policy, out = Policy.load(options.policy), check_writable(options.out)
    robot = load_robot(chosen_profile(options, policy))
    policy.profile_for(robot)
    earlier = [Recording.load(folder) for folder in options.resume]
    for recording in earlier:
        recording.check_made_with(robot)
    from hil.learn.finetuning import (
        check_settings,
        finetune,
    )  # torch is slow to import, so check the rest first

    check_settings(options.method, options.seconds, bool(earlier))
    with recorded_env(options, robot) as (env, view):
        try:
            result = finetune(
                policy,
                env,
                method=options.method,
                seconds=options.seconds,
                seed=options.seed,
                resume=earlier,
                progress=view,
            )
        except BaseException:
            if options.method == "model" and env.recorder and env.host_seconds:
                say(f"To go on from here, add: --resume {shlex.join([*options.resume, str(env.recorder.folder)])}")
            raise
        result.policy.save(out)

    data = result.summary
    trial = "No pair of trial episodes ran undisturbed."
    if data["return_before"] is not None:
        trial = f"Mean return in the trial: original {data['return_before']:.1f}, tuned {data['return_tuned']:.1f}."
    text = (
        f"{trial} Kept the {data['kept']} policy in {out}.\n"
        f"{data['robot_seconds']:.0f} s under host control, {data['falls']} falls. To see it: hil plot {result.folder}"
    )
    return Report(data | {"out": str(out), "recording": str(result.folder)}, text)
