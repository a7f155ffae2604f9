import re
from pathlib import Path

import pytest

from hil import InputError
from sim import load_profile
from sim.profile_file import BUILT_IN, save_profile, update_profile

TEXT = BUILT_IN["reference"].read_text()


def load(text, encoding="utf-8"):
    Path("robot.toml").write_bytes(text.encode(encoding))
    return load_profile("robot.toml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_saved_profile_reads_back_the_same(name):
    profile = load_profile(name).model_copy(update={"name": 'a "b"\n# c \\'})
    save_profile(profile, "robot.toml", "A note\nof two lines")
    assert load_profile("robot.toml") == profile


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\n\n"), TEXT.replace("mass_kg", "Mass_KG"),
     TEXT.replace("[body]", "[Body]").replace('"D9"', '"d9"').replace('"forward"', '"Forward"')],
)  # fmt: skip
def test_files_as_people_save_them_read_the_same(text):
    assert load(text) == load_profile("reference")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mass_kg = 1.0", "mass_kg = 1000", "body.mass_kg is 1000, but should be: whole robot.*kg, 0.1 to 20"),
        ("mass_kg = 1.0", "mass_kg = nan", "body.mass_kg is nan"),
        ("mass_kg = 1.0", "", "body.mass_kg is missing"),
        ("mass_kg = 1.0", "mass_kg = 1,0", "line 7.*decimal point"),
        ("track_m", "trak_m", "Did you mean track_m"),
        ("track_m = 0.18", "track_m = 0.18\nTrack_m = 0.2", "twice"),
        ('"D9"', '"D99"', "pins.left_pwm is 'D99'"),
        ('"left", "up"', '"right", "up"', "right-handed"),
        ("[1, -1]", "[1, 2]", "motor_signs is 2"),
        ('left_b = "D4"', "", "both left_b and right_b"),
        ('name = "reference"', "format = 2", "upgrade"),
    ],
)
def test_a_wrong_field_is_named(old, new, message):
    with pytest.raises(InputError, match=message) as error:
        load(TEXT.replace(old, new))
    assert "\n" not in str(error.value)


def test_files_of_the_wrong_kind_or_size_are_refused():
    for text, encoding, message in (
        (TEXT, "utf-16", "UTF-8"),
        ("#" * 200_000, "utf-8", "at most"),
        ("", "utf-8", "missing"),
    ):
        with pytest.raises(InputError, match=message):
            load(text, encoding)
    with pytest.raises(InputError, match="one of balbot"):
        load_profile("segway")


def test_an_update_keeps_comments_and_spelling():
    load(TEXT.replace("edges_per_turn = 937", "Edges_Per_Turn = 937  # counted twice"))
    update_profile("robot.toml", {"calibration.edges_per_turn": 1320, "link.delay_ms": 9})
    assert re.search(r"Edges_Per_Turn = 1320 +# counted twice", Path("robot.toml").read_text())
    assert load_profile("robot.toml").link.delay_ms == 9
