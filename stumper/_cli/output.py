"""What every command shares: its usual options, and its result as JSON or for people."""

import json
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

import typer

from stumper._core.errors import InputError
from stumper._core.model_names import BLIP

Shown = TypeVar("Shown")
MODEL_HELP = f"A hub name, a folder, a plug-in or a served model's name. The default is {BLIP}."
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Answers = Annotated[
    Literal["0-based", "1-based", "letter", "text"] | None,
    typer.Option(help="How a table of questions gives its gold answers, where the file leaves that open."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="A column's role in a table of questions, such as clip=videoID; repeat it for more.",
    ),
]
Media = Annotated[
    list[str] | None,
    typer.Option(
        "--media",
        metavar="PATTERN",
        help="How a clip's files are named, such as '{clip}/{clip}_video.mp4'; repeat it for more.",
    ),
]
Device = Annotated[
    str | None, typer.Option(help="auto, cpu, mps, cuda or cuda:N. The default is STUMPER_DEVICE, or auto.")
]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The address of a chat API that serves that model.")
]
Key = Annotated[
    str | None,
    typer.Option(metavar="VARIABLE", help="The variable that holds its key, such as STUMPER_KEY_LAB."),
]


def columns_of(pairs: list[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs or []:
        role, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f"give --column as a role and a name, such as clip=videoID, not {pair!r:.40}")
        if columns.setdefault(role := role.strip().lower(), name) != name:
            raise InputError(f"--column names two columns for {role}: {columns[role]} and {name}")
    return columns


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2), flush=True)


def show(result: Shown, as_json: bool, for_people: Callable[[Shown], None]) -> None:
    if as_json:
        print_json(result)
    else:
        for_people(result)
