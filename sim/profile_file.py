"""Profiles as TOML files: reading them with clear errors, and writing them with comments."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ValidationError

from sim.errors import InputError
from sim.files import StrPath, check_readable, replacing
from sim.profile import CartPole, Profile, Robot, Section

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "robots").glob("*.toml"))}
LIMIT_BYTES = 100_000

ProfileLike = Profile | StrPath


def load_profile(source: ProfileLike) -> Profile:
    """A profile from a built-in name or a TOML file."""
    if isinstance(source, Profile):
        return source
    path = BUILT_IN.get(source.lower(), Path(source)) if isinstance(source, str) else Path(source)
    if not path.exists():
        raise InputError(f"No robot {str(source)!r}. Give a TOML file, or one of {', '.join(BUILT_IN)}.")
    try:
        return parse_profile(tomllib.loads(_read(path)), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Lines look like `mass_kg = 0.95`, with a decimal point, "
            "no unit, and plain quotes around text; a comment starts with #."
        ) from None


def load_robot(source: ProfileLike) -> Robot:
    """As `load_profile`, for work that needs motors and pins."""
    profile = load_profile(source)
    if isinstance(profile, CartPole):
        raise InputError(f"{profile.name!r} exists in simulation only. Choose a real robot, such as `reference`.")
    return profile


def parse_profile(data: Mapping[str, Any], origin: str) -> Profile:
    """Validate nested values, naming each wrong field with its unit and range."""
    data = _fold_keys(data, origin)
    model = CartPole if "cart" in data else Robot
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [_explain(model, problem) for problem in error.errors()]
        more = f" And {len(problems) - 3} more; `hil init` writes a whole profile." * (len(problems) > 3)
        raise InputError(f"{origin}: {' '.join(problems[:3])}{more}") from None


def save_profile(profile: Profile, path: StrPath, note: str = "") -> None:
    """Write every field with what it means. `note` becomes the opening comment."""
    lines = [f"# {line}" for line in note.splitlines()] + _lines(profile)
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def update_profile(path: StrPath, values: Mapping[str, Any]) -> None:
    """Change values, given by dotted name, in a user's file, and keep everything else in it."""
    load_robot(Path(path)).changed(values)
    document = tomlkit.parse(_read(Path(path)))
    for name, value in values.items():
        section, key = name.split(".")
        table = document.setdefault(_as_typed(section, document), tomlkit.table())
        table[_as_typed(key, table)] = value
    with replacing(path) as scratch:
        scratch.write_text(document.as_string(), encoding="utf-8")


def _read(path: Path) -> str:
    try:
        return check_readable(path, "profile", LIMIT_BYTES).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. If it is a profile, save it as UTF-8.") from None


def _as_typed(key: str, table: Mapping[str, Any]) -> str:
    return next((typed for typed in table if typed.lower() == key), key)


def _fold_keys(table: Mapping[str, Any], origin: str) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in folded:
            raise InputError(f"{origin}: {key.lower()} is given twice. Remove one.")
        folded[key.lower()] = _fold_keys(value, origin) if isinstance(value, dict) else value
    return folded


def _explain(model: Any, problem: Mapping[str, Any]) -> str:
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    name = ".".join(keys)
    if problem["type"] == "value_error":
        return f"{problem['ctx']['error']}."
    for section in keys[:-1]:
        model = model.model_fields[section].annotation
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(keys[-1], model.model_fields, n=1)
        return f"{name!r} is not a field. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    wanted = model.model_fields[keys[-1]].description or f"a [{name}] section"
    seen = "missing" if problem["type"] == "missing" else repr(problem["input"])[:40]
    return f"{name} is {seen}, but should be: {wanted}."


def _lines(section: BaseModel) -> list[str]:
    lines = []
    for key, value in section:
        if isinstance(value, Section):
            lines += ["", f"[{key}]", *_lines(value)]
        else:
            entry = f"# {key} =" if value is None else tomlkit.dumps({key: value}).strip()
            lines.append(f"{entry:<30} # {type(section).model_fields[key].description}")
    return lines
