"""The commands for recruiting, checking and paying people."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from stumper._api.pay import Sending
from stumper._cli import crowd_views as views
from stumper._cli import pay_views
from stumper._cli.manage import Name, find_study
from stumper._cli.output import Answers, AsJson, Columns, Media, columns_of, show
from stumper._core.errors import InputError
from stumper._output import console
from stumper._output.console import err
from stumper._output.progress import step

checks = typer.Typer(
    help="Tasks with known answers, which qualify people and watch them.", no_args_is_help=True
)


def recruit(
    study: Name,
    close: Annotated[bool, typer.Option("--close", help="Let nobody else start. Visits go on.")] = False,
    prolific: Annotated[
        bool, typer.Option("--prolific", help="Also make its draft on Prolific, and show what that costs.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Publish that draft, or add the places that you have raised.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Open the study link, and show it with the reward to offer. Safe to repeat."""
    show(find_study(study).recruit(close=close, prolific=prolific, publish=publish), as_json, pay_views.link)


def estimate(
    study: Name,
    size: Annotated[
        int | None, typer.Option(min=1, help="How many images or questions, if not the study's.")
    ] = None,
    seconds: Annotated[
        list[str] | None,
        typer.Option(metavar="STAGE=N", help="The time for a task; repeat it for more stages."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Estimate votes, hours, cost and the fewest people needed."""
    try:
        times = {stage: float(time) for stage, time in (pair.split("=") for pair in seconds or [])}
    except ValueError:
        raise InputError("give --seconds as a stage and a number, such as verify=12") from None
    show(find_study(study).estimate(size=size, seconds=times), as_json, pay_views.estimate)


def pay(study: Name, as_json: AsJson = False) -> None:
    """Show each person's time, earnings and hourly wage, and the payouts so far."""
    show(find_study(study).pay(), as_json, pay_views.pay)


def payout(
    study: Name,
    out: Annotated[Path | None, typer.Option(help="The folder; by default STUDY-payouts.")] = None,
    number: Annotated[int | None, typer.Option(help="Write this earlier payout again.")] = None,
    without_excluded: Annotated[
        bool, typer.Option("--without-excluded", help="Leave excluded people for a later payout.")
    ] = False,
    send: Annotated[
        bool,
        typer.Option("--send", help="Approve and pay on Prolific, in place of writing files. It asks first."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Send without asking.")] = False,
    resolve: Annotated[
        Literal["paid", "unpaid"] | None,
        typer.Option(help="Your decision on the payments of --number that Prolific does not show."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Pay all that is earned and that no earlier payout has listed, by bonus files or on Prolific."""

    def agrees(plan: Sending) -> bool:
        err.print(pay_views.plan(plan))
        if not yes and not sys.stdin.isatty():
            raise InputError("nothing was sent; run this in a terminal, or pass --yes")
        return yes or typer.confirm("Money that is sent cannot be taken back. Send it?", err=True)

    result: Any = find_study(study).payout(
        out, number=number, without_excluded=without_excluded, send=send, yes=agrees, resolve=resolve
    )
    show(result, as_json, pay_views.news if resolve else pay_views.sent if send else pay_views.payout)
    if send and result["sent"] and (result["under_way"] or result["in_doubt"]):
        raise typer.Exit(1)


def reconcile(
    study: Name,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="The study's bonus files, or their folders.")
    ] = None,
    no_files: Annotated[
        bool, typer.Option("--no-files", help="Your word that no further file was paid since the backup.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """After a restore, book what was paid since the backup. With a token it also asks Prolific."""
    show(find_study(study).reconcile(*paths or [], no_files=no_files), as_json, pay_views.reconciled)


@checks.command()
def add(
    study: Name,
    file: Annotated[Path, typer.Argument(help="A table of checks.")],
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Folders with their media, if not beside the file.")
    ] = None,
    answers: Answers = None,
    columns: Columns = None,
    media: Media = None,
    as_json: AsJson = False,
) -> None:
    """Upload checks, which turns qualification on. Safe to repeat."""
    managed = find_study(study)
    with step(err, "Adding the checks"):
        result = managed.checks.add(
            file, *folders or [], answers=answers, columns=columns_of(columns), media=media
        )
    show(result, as_json, views.checks_added)
    if not result["added"] + result["changed"] + result["duplicates"]:
        raise InputError("no usable check was found")


@checks.command("list")
def listed(study: Name, as_json: AsJson = False) -> None:
    """List the checks, with how often each was answered right."""
    show(find_study(study).checks.list(), as_json, views.checks)


@checks.command()
def promote(
    study: Name,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=10_000, help="The most to make.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Make checks of items on which the crowd was unanimous."""
    show(
        find_study(study).checks.promote(count),
        as_json,
        lambda result: console.out.print(f"New checks: {result['added']}. In all: {result['checks']}."),
    )


@checks.command()
def retire(
    study: Name, id: Annotated[int, typer.Argument(help="The check's id.")], as_json: AsJson = False
) -> None:
    """Stop serving a check, and stop counting the answers that it has had."""
    show(find_study(study).checks.retire(id), as_json, lambda _: console.out.print(f"Check {id} is retired."))
