"""Run once before the servers start: migrates, and makes the manager's account."""

import secrets
import sys

import django
from django.core.management import call_command
from django.db import OperationalError, connection

from stumper._home import Home, read_private, write_private


def main() -> None:
    django.setup()
    from stumper_plugin.studio.accounts import ensure_manager

    try:
        connection.ensure_connection()
    except OperationalError as error:
        sys.exit(f"Cannot open the database: {error}")
    call_command("migrate", interactive=False, skip_checks=True)

    path = Home.from_environment().manager
    login = {"email": "manager@stumper.invalid", "password": secrets.token_urlsafe(18), "token": ""}
    login |= read_private(path)
    login["token"] = ensure_manager(login["email"], login["password"], login["token"])
    write_private(path, login)


if __name__ == "__main__":
    main()
