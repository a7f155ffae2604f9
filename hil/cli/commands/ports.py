from argparse import Namespace
from dataclasses import asdict

from hil.cli.inputs import chosen_profile
from hil.cli.terminal import Report, say, table
from hil.connect import warn_of_reboot
from hil.link.discovery import examine, usb_ports
from sim.profile import Robot
from sim.profile_file import BUILT_IN, load_profile


def main(options: Namespace) -> Report:
    known = [chosen_profile(options), *map(load_profile, BUILT_IN)]
    robots = [profile for profile in known if isinstance(profile, Robot)]
    ports = {options.port: ""} if options.port else usb_ports()
    if ports:
        warn_of_reboot(next(iter(ports)), say)
    findings = [examine(port, description, robots) for port, description in ports.items()]
    nothing = "No USB serial port. Check that the cable carries data, and that the CH340 driver is installed."
    text = table([(finding.port, finding.description, finding.status) for finding in findings]) or nothing
    return Report({"ports": [asdict(finding) for finding in findings]}, text)
