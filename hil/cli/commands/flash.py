from argparse import Namespace

from hil.cli.inputs import chosen_profile
from hil.cli.terminal import Report, say
from hil.connect import note_deployed, warn_of_reboot
from hil.flash.build import build
from hil.flash.upload import flash
from hil.link.discovery import only_port
from sim.files import replacing
from sim.profile_file import load_robot


def main(options: Namespace) -> Report:
    robot = load_robot(chosen_profile(options, hardware=True))
    say(f"Building for {robot.name!r}.")
    image = build(robot)
    data = {"flash_bytes": image.flash_bytes, "variable_bytes": image.variable_bytes}
    if options.out:
        with replacing(options.out) as scratch:
            scratch.write_text(image.hex)
        return Report(data | {"out": options.out}, f"Wrote {options.out}: {image.flash_bytes:,} bytes of flash.")
    port = options.port or only_port()
    warn_of_reboot(port, say)
    say(f"Uploading {image.flash_bytes:,} bytes to {port}.")
    bootloader = flash(port, robot, image)
    note_deployed(port, False)
    text = f"The new firmware runs on {port}, uploaded through {bootloader}. Next: `hil doctor`."
    return Report(data | {"port": port, "bootloader": bootloader}, text)
