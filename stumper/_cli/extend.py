"""The commands that take a modality study from its sample to all its questions."""

from pathlib import Path
from typing import Annotated

import typer

from stumper._cli.manage import Name, find_study
from stumper._cli.models import Wait
from stumper._cli.output import AsJson, Media, show
from stumper._core.errors import ServerError
from stumper._kinds.modality import views
from stumper._output.console import err
from stumper._output.progress import live_line, progress_bar


def extend(
    study: Name,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders with the clips that the server lacks.")
    ] = None,
    media: Media = None,
    probabilities: Annotated[
        Path | None, typer.Option(help="Your own model's masked probabilities, in place of a run.")
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Train and score everything again, even after an upload.")
    ] = False,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Score every question with a masked model, for the forests. Safe to repeat, which resumes it."""
    from stumper._kinds.modality.extending import wait_for_forests

    managed = find_study(study)
    with progress_bar(err, "Uploading") as progress:
        result = managed.extend(
            *paths or [], media=media, probabilities=probabilities, afresh=afresh, progress=progress
        )
    if wait:
        with live_line(err, views.extension_line) as watch:
            result = {**result, **wait_for_forests(managed._remote, watch)}
    show(result, as_json, views.extended)
    if result["run"] and result["run"]["state"] == "stopped":
        raise ServerError(result["run"]["detail"])


def review(
    study: Name,
    count: Annotated[
        int,
        typer.Option(
            "--count", "-n", min=0, max=5000, help="How many to have waiting. A lower number withdraws some."
        ),
    ] = 50,
    as_json: AsJson = False,
) -> None:
    """Open the forests' least certain labels to reviewers."""
    with live_line(err, views.extension_line) as watch:
        result = find_study(study).review(count, watch=watch)
    show(result, as_json, views.reviews_opened)
