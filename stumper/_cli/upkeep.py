from pathlib import Path
from typing import Annotated, Any

import typer

from stumper._cli import output
from stumper._cli.output import AsJson, err, show
from stumper._cli.serve import Database
from stumper._home import Home
from stumper._models import require_extra
from stumper._terminal import step


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")], as_json: AsJson = False
) -> None:
    """Copy all studies, media and models into one file. The server may go on running."""
    require_extra("server", "label_studio")
    from stumper._launcher import errands

    with step(err, "Backing up"):
        found = errands.back_up(Home.from_environment(), file)
    show(
        found,
        as_json,
        lambda found: _say(found, f"{file} holds every answer and your token: keep it private."),
    )


def restore(
    file: Annotated[Path, typer.Argument(help="What `stumper backup` wrote.")],
    database: Database = None,
    as_json: AsJson = False,
) -> None:
    """Fill a new home from a backup, on SQLite or PostgreSQL."""
    require_extra("server", "label_studio")
    from stumper._launcher import errands

    home = Home.from_environment()
    with step(err, "Restoring (a minute or two at least)"):
        found = errands.restore(home, file, database)
    show(found, as_json, lambda found: _say(found, f"They are in {home.path} now. Start the server."))


def _say(found: dict[str, Any], then: str) -> None:
    output.out.print(f"Studies as of {found['made_at']}: {', '.join(found['studies']) or 'none'}.")
    output.out.print(f"Answers: {found['answers']:,}. Files: {found['files']:,}. {then}")


def doctor(as_json: AsJson = False) -> None:
    """Name what is wrong with this installation, or with the server. It exits with 1 if anything is."""
    from stumper._doctor import examine

    found = [{"name": name, "ok": ok, "detail": detail} for name, ok, detail in examine()]
    rows = [(each["name"], "ok" if each["ok"] else "PROBLEM", each["detail"]) for each in found]
    show(found, as_json, lambda found: output.table(["Part", "State", "Detail"], rows))
    raise typer.Exit(not all(each["ok"] for each in found))
