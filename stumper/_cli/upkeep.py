from pathlib import Path
from typing import Annotated

import typer

from stumper._cli.output import AsJson, show
from stumper._cli.serve import Database
from stumper._core.home import Home
from stumper._core.models import require_extra
from stumper._ops.results import BackupSummary
from stumper._output.console import err, out, table
from stumper._output.progress import step


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")], as_json: AsJson = False
) -> None:
    """Copy all studies, media and models into one file. The server may go on running."""
    require_extra("server", "label_studio")
    from stumper._ops.launcher import one_off_process

    with step(err, "Backing up"):
        summary = one_off_process.back_up(Home.from_environment(), file)
    show(
        summary,
        as_json,
        lambda summary: _say(summary, f"{file} holds every answer and your token: keep it private."),
    )


def restore(
    file: Annotated[Path, typer.Argument(help="What `stumper backup` wrote.")],
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Fill a new home from a backup, on SQLite or PostgreSQL."""
    require_extra("server", "label_studio")
    from stumper._ops.launcher import one_off_process

    home = Home.from_environment()
    with step(err, "Restoring"):
        summary = one_off_process.restore(home, file, database)
    show(summary, as_json, lambda summary: _say(summary, f"They are in {home.path} now. Start the server."))


def _say(summary: BackupSummary, then: str) -> None:
    out.print(f"Studies as of {summary['made_at']}: {', '.join(summary['studies']) or 'none'}.")
    out.print(f"Answers: {summary['answers']:,}. Files: {summary['files']:,}. {then}")


def doctor(as_json: AsJson = False) -> None:
    """Name what is wrong with this installation, or with the server. It exits with 1 if anything is."""
    from stumper._ops.doctor import examine

    findings = list(examine())
    rows = [
        (finding["name"], "ok" if finding["ok"] else "PROBLEM", finding["detail"]) for finding in findings
    ]
    show(findings, as_json, lambda findings: table(["Part", "State", "Detail"], rows))
    raise typer.Exit(not all(finding["ok"] for finding in findings))
