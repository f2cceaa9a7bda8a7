"""Writes the manual's pages of settings and of commands from the code.

Usage: python scripts/make_reference.py
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from stumper._cli.app import app
from stumper._core.chat.settings import ServedModel
from stumper._core.settings import StudySettings
from stumper._kinds.registry import KINDS

REFERENCE = Path(__file__).resolve().parents[1] / "docs" / "reference"
NOTE = "<!-- scripts/make_reference.py writes this page. Change the code, and run that script. -->"

SETTINGS_INTRODUCTION = """\
# Settings

A study file is YAML, as in [examples/](../../examples), and has [a JSON Schema](../../schemas).
Defaults stand in brackets. `pay.fee` means the key `fee` under `pay`.

To change a setting, edit the file and run `stumper create` again. Those marked *fixed* cannot change,
because results depend on them. A modality study's `ood` and `split` are fixed only from the first invitation.
A multimodal study takes `modalities`, `frames` and `folder_fps` from its source."""

SERVED_INTRODUCTION = """\
`models`, `held_out`, `judge` and a modality study's `model` take [served models](../how-to/served-models.md)
in this form. In the pool, only `base_url`, `key`, `calls_at_once`, `price` and the limit on tokens may
change.
"""

COMMANDS_INTRODUCTION = """\
# Commands

Write `stumper` before each command, or `./run` in a checkout. Defaults stand in brackets, and an argument
is explained where it first appears. `stumper --version` shows the release.

Every command but {without_json} takes `--json`, and then prints nothing else on stdout.
[schemas/](../../schemas) describes each output. `--wait` waits for the job, which goes on if you press
Ctrl-C. Bad input exits with 2, and a server that cannot be reached with 1."""
# The introduction explains these once, or their names do.
COMMON_PARAMETERS = {"study", "as_json", "wait"}


def settings_in(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Each setting under its dotted name, with a section before the settings in it."""
    for name, field in model.model_fields.items():
        yield prefix + name, field
        # A served model has a part of the page to itself.
        if (section := section_of(field)) and section is not ServedModel:
            yield from settings_in(section, f"{prefix}{name}.")


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    for option in (field.annotation, *get_args(field.annotation)):
        if isinstance(option, type) and issubclass(option, BaseModel):
            return option
    return None


def as_yaml(value: object) -> str:
    if isinstance(value, BaseModel):
        value = {name: f"{number:g}" for name, number in value.model_dump().items()}
    return json.dumps(value).replace('"', "")


def setting_lines(model: type[BaseModel]) -> dict[str, str]:
    """The line of each setting. A section whose parts are only given together gets one line."""
    lines, given_together = {}, set()
    for name, field in settings_in(model):
        top = name.split(".")[0]
        if top in given_together:
            continue
        section, notes = section_of(field), []
        if (
            section
            and isinstance(field.default, BaseModel)
            and all(part.is_required() for part in section.model_fields.values())
        ):
            given_together.add(name)
            notes.append(f"`{as_yaml(field.default)}`")
        elif field.is_required():
            notes.append("required")
        elif not section and field.default not in (None, {}, [], ""):
            notes.append(f"`{as_yaml(field.default)}`")
        if issubclass(model, StudySettings) and name == top and name not in model.adjustable:
            notes.append("*fixed*")
        in_brackets = f" ({', '.join(notes)})" if notes else ""
        lines[name] = f"- `{name}`{in_brackets}: {field.description}"
    return lines


def settings_page() -> str:
    common = setting_lines(StudySettings)
    common["kind"] += f" It is one of {', '.join(f'`{kind}`' for kind in KINDS)}."
    kinds_with: dict[str, list[str]] = {}
    for kind in KINDS:
        for name, line in setting_lines(KINDS[kind].settings).items():
            if name not in common:
                kinds_with.setdefault(line, []).append(kind)
    sections = {"Every study": list(common.values())}
    for line, kinds in kinds_with.items():
        sections.setdefault(f"{' and '.join(kinds).capitalize()} studies", []).append(line)
    sections["A served model"] = [SERVED_INTRODUCTION, *setting_lines(ServedModel).values()]
    return page(SETTINGS_INTRODUCTION, {title: "\n".join(lines) for title, lines in sections.items()})


def commands_in(group: Any, prefix: str = "", panel: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each command with the panel of `--help` that it is in, and its full name."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, f"{prefix}{name} ", command.rich_help_panel)
        else:
            yield panel or command.rich_help_panel, prefix + name, command


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def spelling(parameter: Any) -> str:
    if is_argument(parameter):
        word = parameter.metavar or parameter.name.upper()
        if parameter.nargs == -1:
            word += "..."
        return word if parameter.required else f"[{word}]"
    names = "/".join([*parameter.opts, *parameter.secondary_opts])
    annotation = parameter.type_descriptor.annotation
    choices = [
        choice
        for option in (annotation, *get_args(annotation))
        if get_origin(option) is Literal
        for choice in get_args(option)
    ]
    value = parameter.metavar or "|".join(choices)
    return f"{names} {value}".strip()


def parameter_line(parameter: Any) -> str:
    notes = []
    if parameter.required and not is_argument(parameter):
        notes.append("required")
    elif parameter.default is True:
        notes.append("on")
    elif parameter.default not in (None, "") and parameter.default is not False:
        notes.append(f"`{parameter.default}`")
    if parameter.envvar:
        notes.append(f"or set `{parameter.envvar}`")
    in_brackets = f" ({', '.join(notes)})" if notes else ""
    return f"  - `{spelling(parameter)}`{in_brackets}: {parameter.help}"


def command_lines(name: str, command: Any, explained: set[str]) -> str:
    """An argument's line is left out if it is in `explained`, and is otherwise added to that."""
    usage, details = [name], []
    for parameter in command.params:
        if is_argument(parameter):
            usage.append(spelling(parameter))
        elif parameter.name == "wait":
            usage.append("[--no-wait]" if parameter.default else "[--wait]")
        line = parameter_line(parameter)
        if parameter.name not in COMMON_PARAMETERS and line not in explained:
            details.append(line)
        if is_argument(parameter):
            explained.add(line)
    summary = re.sub(r"\s+", " ", command.help)
    return "\n".join([f"- **`{' '.join(usage)}`**: {summary}", *details])


def commands_page() -> str:
    panels: dict[str, list[str]] = {}
    explained: set[str] = set()
    without_json = []
    for panel, name, command in commands_in(typer.main.get_command(app)):
        panels.setdefault(panel, []).append(command_lines(name, command, explained))
        if not any(parameter.name == "as_json" for parameter in command.params):
            without_json.append(f"`{name}`")
    introduction = COMMANDS_INTRODUCTION.format(without_json=" and ".join(without_json))
    return page(introduction, {title: "\n".join(commands) for title, commands in panels.items()})


def page(introduction: str, sections: dict[str, str]) -> str:
    parts = [NOTE, introduction, *(f"## {title}\n\n{text}" for title, text in sections.items())]
    return "\n\n".join(parts) + "\n"


def pages() -> dict[Path, str]:
    return {REFERENCE / "settings.md": settings_page(), REFERENCE / "commands.md": commands_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
        print(f"Wrote {path}")
