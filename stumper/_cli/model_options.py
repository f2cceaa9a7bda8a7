"""What the commands share that run a model in their own process."""

import json
import os
from typing import Annotated, Any, NoReturn

import typer

from stumper._core.errors import InputError
from stumper._output.console import err

CallsAtOnce = Annotated[int, typer.Option(help="The most calls to a served model in flight.")]
Parameters = Annotated[
    str | None, typer.Option(metavar="JSON", help="Further fields of each request to a served model.")
]


def served_settings(
    model: str | None,
    base_url: str | None,
    key: str | None,
    calls_at_once: int,
    parameters: str | None,
    **more: object,
) -> dict[str, Any]:
    """The SDK's arguments for the model. `more` has further settings of a served one."""
    chosen = {"model": model, "base_url": base_url, "key": key}
    given = {name: value for name, value in {"parameters": parameters, **more}.items() if value is not None}
    if base_url is None and given:
        raise InputError(f"{' and '.join(f'--{name}' for name in given)} can be given only with --base-url")
    if base_url is None or not model:
        return chosen
    try:
        given["parameters"] = json.loads(parameters or "{}")
    except ValueError:
        raise InputError("""--parameters must be JSON, such as '{"max_tokens": 8000}'""") from None
    return {"model": chosen | given | {"calls_at_once": calls_at_once}}


def stop_at_once() -> NoReturn:
    err.print("Stopped. The same command carries on from here.")
    # An orderly exit would abort in a thread that is still loading the model.
    os._exit(130)
