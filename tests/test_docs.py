"""The docs' code runs, their commands work, and their references are complete."""

import re
import shlex

import pytest

from hil.cli import main
from hil.cli.parser import parser
from hil.link import frames, messages
from hil.mock import faults
from hil.mock.options import Options
from hil.robot.causes import CAUSES
from sim.model.profile import RobotProfile
from sim.tasks.signals import OBSERVABLE, OUTCOMES
from tests.helpers import PAGES, ROOT, blocks, documented_commands, name_of

COMMANDS = parser()._subparsers._group_actions[0].choices


def page(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("path", [path for path in PAGES if blocks(path, "python")], ids=lambda path: path.name)
def test_code_runs(path):
    names = {}
    for code in blocks(path, "python"):
        exec(code, names)
    assert "env" in names


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_commands_parse_and_links_lead_somewhere(path):
    for arguments in documented_commands(path):
        assert parser().parse_args(arguments).command == arguments[0]
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_first_steps_work_on_the_mock(chip_tools):
    for arguments in documented_commands(ROOT / "docs/first-steps.md")[:-1]:
        takes = COMMANDS[arguments[0]]._option_string_actions
        port = "--out=image.hex" if arguments[0] == "flash" else "--port=mock://?robot=reference&worn=1"
        assert main(arguments + [port] * ("--port" in takes) + ["--yes"]) == 0, shlex.join(arguments)


def test_every_command_and_option_is_listed():
    shared, own = page("commands.md").split("| Command |")
    for name, command in COMMANDS.items():
        line = re.search(rf"^\| `{name}\b.*", own, re.MULTILINE)[0]
        assert [o for o in command._option_string_actions if f"`{o}`" not in shared + line] == ["-h", "--help"]


def test_every_field_cause_and_fault_is_listed():
    for section in list(RobotProfile.model_fields.values())[3:]:
        for name, field in section.annotation.model_fields.items():
            assert f"| `{name}` | {field.description} |" in page("profiles.md")
    for names, where in (
        (filter(None, map(name_of, CAUSES.values())), "troubleshooting.md"),
        ([*faults.KINDS, *Options.model_fields], "mock.md"),
        ([*OBSERVABLE, *OUTCOMES], "tasks.md"),
    ):
        assert [name for name in names if f"`{name}`" not in page(where)] == []


def test_the_protocol_page_matches_the_messages():
    text = page("protocol.md")
    assert frames.encode(messages.pack(messages.Request(2))).hex(" ") in text
    starts = {message: f"| {kind} | `{message.__name__}` " for message, kind in messages.KINDS.items()}
    starts |= {part: f"| `{part.__name__}` " for part in (messages.Stored, messages.StoredTerm, messages.StoredLayer)}
    listed = [(part._fields, text.partition(start)[2].partition("\n")[0]) for part, start in starts.items()]
    listed[list(starts).index(messages.Config)] = messages.Config._fields, text.partition("## Config")[2]
    listed += [
        (OBSERVABLE, text.partition("## Signals")[2]),
        (messages.Flag.__members__, text.partition("| `flags` |")[2]),
        (messages.Operation.__members__, text.partition("| `operation` |")[2]),
        (
            [cause.name.lower() for cause in messages.Cause if 0 < cause < messages.Cause.LINK],
            text.partition("| `cause` |")[2],
        ),
    ]
    for names, where in listed:
        positions = [where.index(f"`{name}`") for name in names]
        assert positions == sorted(positions)
