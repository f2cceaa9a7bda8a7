"""The commands about who manages a server's studies."""

from typing import Annotated

import typer

import stumper
from stumper._api.managers import ListedManager, ManagerLogin
from stumper._cli.output import AsJson, show
from stumper._output.console import out, table

app = typer.Typer(help="Say who may manage the studies, and replace a leaked token.", no_args_is_help=True)

Email = Annotated[str, typer.Argument(help="The address of their account.")]


@app.command()
def add(email: Email, as_json: AsJson = False) -> None:
    """Let someone see, pay and erase in every study. An account is made if they have none."""
    show(stumper.Stumper().managers.add(email), as_json, _added)


@app.command()
def remove(email: Email, as_json: AsJson = False) -> None:
    """Shut someone out of every study, at once."""
    left = stumper.Stumper().managers.remove(email)
    if not as_json:
        out.print(f"{email.strip()} is no longer a manager.")
    show(left, as_json, _listed)


@app.command("list")
def list_managers(as_json: AsJson = False) -> None:
    """List the managers."""
    show(stumper.Stumper().managers.list(), as_json, _listed)


@app.command()
def new_token(
    email: Annotated[str | None, typer.Argument(help="Whose; by default your own.")] = None,
    keep_password: Annotated[
        bool, typer.Option("--keep-password", help="Keep their password and logins, if nothing has leaked.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """End all of a manager's tokens and logins at once, and make a new token and password."""
    show(stumper.Stumper().managers.new_token(email, keep_password=keep_password), as_json, _replaced)


def _listed(managers: list[ListedManager]) -> None:
    rows = [(one["email"] + (" (you)" if one["is_you"] else ""), str(one["since"])[:10]) for one in managers]
    table(["Manager", "Since"], rows)


def _added(login: ManagerLogin) -> None:
    if login["password"]:
        out.print(
            f"{login['email']} is a manager, with a new account. Send them the server's address, "
            "and these, which are shown once:"
        )
        _secrets(login)
    else:
        out.print(
            f"{login['email']} is a manager, with the account that was there. Label Studio does not check "
            "addresses, so be sure that they made it."
        )


def _replaced(login: ManagerLogin) -> None:
    out.print(f"The earlier tokens of {login['email']} no longer work.")
    _secrets(login)
    out.print("Wherever LABEL_STUDIO_API_KEY held an earlier one, set it to this.")
    out.print("If one had leaked, look for strangers in `stumper manager list`.")


def _secrets(login: ManagerLogin) -> None:
    if login["password"]:
        out.print(f"Password: {login['password']}")
    out.print(f"Token: {login['token']}")
