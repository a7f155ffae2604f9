import errno
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hil
import sim
from sim.files import Kind, replacing
from sim.model.profile_file import save_profile
from tests.helpers import ROOT

FORMAT_1 = ROOT / "tests" / "fixtures" / "format_1"


@pytest.fixture
def files():
    """Each file's name, and its kind if it has one."""
    save_profile(sim.load_profile("reference"), "robot.toml")
    save_profile(sim.load_profile("cartpole"), "cart.toml")
    Path("mistyped.toml").write_text("\ufeff[Body]\r\nmass_kg = 1,4 kg\r\n")
    Path("pyproject.toml").write_text('[project]\nname = "mine"\n')
    for name in ("policy.npz", "ticks.csv", "settings.json"):
        Path(name).write_bytes((FORMAT_1 / name).read_bytes())
    np.savez("results.npz", returns=np.ones(3))
    Path("image.hex").write_text(":00000001FF\n")
    Path("a.svg").write_text('<?xml version="1.0"?>\n<!DOCTYPE svg>\n<svg/>')
    for suffix in ("png", "gif", "pdf"):
        Image.new("L", (2, 2)).save(f"a.{suffix}")
    kinds = dict.fromkeys(("robot.toml", "cart.toml", "mistyped.toml"), Kind.PROFILE)
    kinds |= {"policy.npz": Kind.POLICY, "image.hex": Kind.FIRMWARE}
    kinds |= {f"a.{kind.name.lower()}": kind for kind in (Kind.PNG, Kind.GIF, Kind.PDF, Kind.SVG)}
    return {path: kinds.get(path.name) for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
def test_only_a_file_of_the_same_kind_or_an_empty_one_is_replaced(files, kind):
    Path("empty").touch()
    for path, held in (files | {Path("empty"): kind}).items():
        before = path.read_bytes()
        try:
            with replacing(path, kind) as scratch:
                scratch.write_text("new")
        except hil.InputError as error:
            assert f"{path} exists and is not {kind.words}" in str(error)
        assert path.read_bytes() == (b"new" if held is kind else before), path


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no FIFOs")
@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_is_neither_opened_nor_replaced(name):
    os.mkfifo("pipe")
    Path("link").symlink_to("pipe")
    with pytest.raises(hil.InputError, match="pipe"):
        save_profile(sim.load_profile("reference"), name)
    assert Path(name).is_fifo()


def test_a_failed_write_names_the_path_and_leaves_the_old_file():
    Path("mine.txt").write_text("old")
    with (
        pytest.raises(hil.BalanceError, match=r"^Cannot write mine\.txt: No space left\."),
        replacing("mine.txt") as outer,
        replacing(outer) as inner,
    ):
        inner.write_text("half")
        raise OSError(errno.ENOSPC, "No space left")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("mine.txt", "old")]
