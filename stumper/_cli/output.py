"""What every command shares: results on stdout, as JSON or for people, and all else on stderr."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal, TypeVar

import typer
from rich.table import Column, Table

from stumper._terminal import plain_console

Result = TypeVar("Result")
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Answers = Annotated[
    Literal["0-based", "1-based", "letter", "text"] | None,
    typer.Option(help="How a table of questions gives its gold answers, where the file leaves that open."),
]
Device = Annotated[
    str | None, typer.Option(help="auto, cpu, mps, cuda or cuda:N. The default is STUMPER_DEVICE, or auto.")
]

out = plain_console()
err = plain_console(stderr=True)


def show(result: Result, as_json: bool, for_people: Callable[[Result], None]) -> None:
    if as_json:
        print(json.dumps(result, indent=2), flush=True)
    else:
        for_people(result)


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    # A name that is cut short or folded cannot be copied.
    drawn = Table(*(Column(each, overflow="fold", no_wrap=each == "Name") for each in headings), box=None)
    for row in rows:
        drawn.add_row(*map(str, row))
    out.print(drawn)
