"""Run once before the servers start: migrates, and makes the manager's account.

docker-compose gives an argument: the address at which `stumper` commands in this home will find the server.
"""

import secrets
import sys

from django.core.management import call_command

from stumper._core.home import Home, read_private, write_private
from stumper_plugin.one_off import in_django

with in_django():
    from stumper_plugin import schema
    from stumper_plugin.manager.studies import bring_up_to_date
    from stumper_plugin.prolific.reconciling import note_restore
    from stumper_plugin.studio.accounts import OWN_EMAIL, ensure_manager

    schema.fill_if_empty()
    schema.check_known(schema.applied(), "the database")
    if schema.is_behind():
        call_command("migrate", interactive=False, skip_checks=True)
    bring_up_to_date()
    note_restore(Home.from_environment())

    path = Home.from_environment().manager
    login = {"email": OWN_EMAIL, "password": secrets.token_urlsafe(18), "token": ""}
    login |= read_private(path) | ({"url": sys.argv[1]} if sys.argv[1:] else {})
    login["token"] = ensure_manager(login["email"], login["password"], login["token"])
    write_private(path, login)
    if sys.argv[1:]:
        print(f"The manager's login and token are in {path}. To see them: docker compose exec web cat {path}")
