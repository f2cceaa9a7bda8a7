import sys
from collections.abc import Callable
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated

import typer

from stumper._cli import (
    annotator,
    audit,
    bench,
    crowd,
    curating,
    experiments,
    extend,
    files,
    manage,
    manager,
    models,
    serve,
    steering,
    upkeep,
)
from stumper._core.errors import InputError, StumperError
from stumper._output.console import err

app = typer.Typer(
    help="Adversarial, modality and multimodal crowd studies of vision models, in Label Studio.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_CROWD = "Run a paid crowd"
_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Run a server": (serve.up, serve.demo, serve.backend, upkeep.doctor, upkeep.backup, upkeep.restore),
    "Manage a study": (
        manage.create,
        manage.add,
        manage.invite,
        manage.annotators,
        manage.assign,
        manage.revoke,
        manage.status,
        manage.advance,
        manage.export,
        manage.publish,
        manage.simulate,
    ),
    _CROWD: (crowd.estimate, crowd.recruit, crowd.pay, crowd.payout, crowd.reconcile),
    "Steer a study": (steering.preview, steering.pause, steering.resume, steering.stop, steering.delete),
    "See and curate its questions": (
        curating.questions,
        curating.drop,
        curating.correct,
        curating.withdraw,
        curating.suspects,
    ),
    "Extend a modality study to all its questions": (extend.extend, extend.review),
    "Retrain and report": (
        models.add_base,
        models.train,
        models.cancel,
        models.retry,
        models.approve,
        models.versions,
        models.rollback,
        models.report,
    ),
    "Work on files, with no server": (
        audit.audit,
        files.predict,
        files.score,
        files.filter,
        files.aggregate,
        files.map,
        files.check,
    ),
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(manager.app, name="manager", rich_help_panel="Run a server")
app.add_typer(crowd.checks, name="checks", rich_help_panel=_CROWD)
app.add_typer(annotator.app, name="annotator", rich_help_panel=_CROWD)
app.add_typer(experiments.app, name="experiment", rich_help_panel="Retrain and report")
app.add_typer(bench.app, name="bench", rich_help_panel="Measure")


def _print_version(asked: bool) -> None:
    if asked:
        print(version("stumper"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="stumper")
    except StumperError as error:
        err.print(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        err.print(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
