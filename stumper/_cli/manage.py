import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import stumper
from stumper._api.studies import STATUS
from stumper._cli import crowd_views, views
from stumper._cli.output import Answers, AsJson, Columns, Media, columns_of, print_json, show
from stumper._core.errors import InputError
from stumper._output import console
from stumper._output.console import err
from stumper._output.progress import progress_bar, step

Name = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]


def find_study(name: str) -> "stumper.Study":
    return stumper.Stumper().study(name)


def create(
    file: Annotated[
        Path, typer.Argument(metavar="STUDY.yaml", help="A study file; it needs a name and a kind.")
    ],
    as_json: AsJson = False,
) -> None:
    """Define a study, or change its settings. Safe to repeat."""
    from stumper._kinds.registry import KINDS
    from stumper._sdk.study_file import read_study_file

    kind, client = KINDS[read_study_file(file).kind].views, stumper.Stumper()
    with step(err, kind.CREATING):
        study = client.create(file)
    show(study.settings, as_json, lambda _: kind.created(study._remote))


def add(
    study: Name,
    paths: Annotated[
        list[Path],
        typer.Argument(help="Files or folders: images or, for a modality study, questions and clips."),
    ],
    answers: Answers = None,
    columns: Columns = None,
    media: Media = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="First remove a modality study's questions.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Upload a study's material. Safe to repeat, which resumes an upload."""
    managed = find_study(study)
    with progress_bar(err, "Uploading") as progress:
        result = managed.add(
            *paths,
            answers=answers,
            columns=columns_of(columns),
            media=media,
            replace=replace,
            progress=progress,
        )
    show(result, as_json, managed._kind.add.show)
    if why := managed._kind.add.why_nothing(result):
        raise InputError(why)


def invite(
    study: Name,
    count: Annotated[
        int | None, typer.Option("--count", "-n", min=1, max=1000, help="How many links.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(help="Your own label for a person; repeat it for more.")
    ] = None,
    role: Annotated[
        str | None, typer.Option(help="Keep them to one stage, such as verify or listen.")
    ] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Replace the links of the people named.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make personal links for annotators. A link is shown only once."""
    show(find_study(study).invite(count, names=name or [], role=role, renew=renew), as_json, views.links)


def annotators(study: Name, as_json: AsJson = False) -> None:
    """List the annotators, with their state, flags and figures."""
    show(find_study(study).annotators(), as_json, crowd_views.annotators)


def revoke(
    study: Name, name: Annotated[str, typer.Argument(help="The annotator's name.")], as_json: AsJson = False
) -> None:
    """End a person's link at once. Their answers stay."""
    show(
        find_study(study).revoke(name),
        as_json,
        lambda _: console.out.print(f"The link of {name} no longer works."),
    )


def assign(
    study: Name,
    name: Annotated[str, typer.Argument(help="The annotator's name.")],
    role: Annotated[str, typer.Argument(help="A stage, such as verify or listen, or `any`.")],
    as_json: AsJson = False,
) -> None:
    """Move a person to another stage or group."""
    show(
        find_study(study).assign(name, None if role == "any" else role),
        as_json,
        lambda _: console.out.print(f"From their next task on, the role of {name} is {role}."),
    )


def status(
    study: Annotated[str | None, typer.Argument(help="A study's name; by default all studies.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show progress, and what holds it up."""
    if study is not None:
        managed = find_study(study)
        show(STATUS.call(managed._remote), as_json, partial(views.status, managed._kind.views))
        return
    statuses = {managed: STATUS.call(managed._remote) for managed in stumper.Stumper().studies()}
    if as_json:
        print_json({"studies": list(statuses.values())})
    elif not statuses:
        console.out.print("The server is up, and has no studies yet.")
    else:
        for managed, now in statuses.items():
            views.status(managed._kind.views, now)
            console.out.print()


def advance(
    study: Name,
    stage: Annotated[str | None, typer.Option(help="Close only this stage, such as write or verify.")] = None,
    round: Annotated[int | None, typer.Option(help="Close it only in this round.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be left out.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Close work early: writing and then verifying or voting, or all groups of a modality round."""
    managed = find_study(study)
    if sys.stdin.isatty() and not (yes or dry_run or as_json):
        plan = managed.advance(stage=stage, round=round, dry_run=True)
        # The study may move on while the manager reads this.
        stage, round = plan["stage"], plan["round"]
        err.print(views.closing(managed._kind.views, plan, managed.settings, done=False))
        typer.confirm("This cannot be undone. Close it?", abort=True, err=True)
    result = managed.advance(stage=stage, round=round, dry_run=dry_run)
    show(
        result,
        as_json,
        lambda _: console.out.print(
            views.closing(managed._kind.views, result, managed.settings, done=not dry_run)
        ),
    )


def export(
    study: Name,
    out: Annotated[Path | None, typer.Option(help="The folder; by default STUDY-export.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the data set: in VQA v2's form, as votes and labels, or in TVQA's form."""
    managed = find_study(study)
    with progress_bar(err, "Exporting") as progress:
        result = managed.export(out or Path(f"{study}-export"), progress=progress)
    show(result, as_json, managed._kind.views.export)


def publish(
    study: Name,
    out: Annotated[Path | None, typer.Option(help="The folder; by default STUDY-dataset.")] = None,
    license: Annotated[str, typer.Option(help="The licence's id, such as cc-by-4.0.")] = "unknown",
    creator: Annotated[str, typer.Option(help="Who made it, for Croissant.", show_default=False)] = "",
    url: Annotated[str, typer.Option(help="Where it will be found, for Croissant.", show_default=False)] = "",
    hide_test_answers: Annotated[
        bool, typer.Option("--hide-test-answers", help="Hold back the test split's answers.")
    ] = False,
    media: Annotated[bool, typer.Option(help="Include images, frames, subtitles and sound.")] = True,
    evaluate: Annotated[bool, typer.Option(help="First have the models answer what the card lacks.")] = True,
    as_json: AsJson = False,
) -> None:
    """Write the data set for others: Parquet, a data card, Croissant metadata and tasks for harnesses."""
    managed, folder = find_study(study), out or Path(f"{study}-dataset")
    with progress_bar(err, "Evaluating and writing" if evaluate else "Writing") as progress:
        result = managed.publish(
            folder,
            license=license,
            creator=creator,
            url=url,
            hide_test_answers=hide_test_answers,
            media=media,
            evaluate=evaluate,
            progress=progress,
        )
    show(result, as_json, crowd_views.published)


def simulate(
    study: Name,
    annotators: Annotated[int | None, typer.Option(help="How many; by default just enough.")] = None,
    careless: Annotated[float, typer.Option(help="The percentage of them who answer at random.")] = 0,
    questions: Annotated[Path | None, typer.Option(help="VQA questions to replay.")] = None,
    annotations: Annotated[Path | None, typer.Option(help="The VQA annotations of those questions.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse with simulated annotators. The study file must say `rehearsal: true`."""
    managed = find_study(study)
    with progress_bar(err, "Simulating") as progress:
        result = managed.simulate(
            annotators=annotators,
            careless=careless,
            questions=questions,
            annotations=annotations,
            progress=progress,
        )
    show(result, as_json, managed._kind.views.simulated)
    if result["careless"] and not as_json:
        console.out.print(f"Those who answered at random: {', '.join(result['careless'])}.")
