"""Who manages the studies. Each function takes the manager who asks."""

import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from stumper import InputError
from stumper._api.managers import Account, ListedManager, ManagerLogin, TokenWanted
from stumper._core.home import Home, read_private, write_private
from stumper_plugin.models import Annotator, Manager
from stumper_plugin.studio import accounts, tokens


def _colleagues(asker: Any) -> list[Manager]:
    own = accounts.managers().filter(organization_id=accounts.organization_of(asker))
    return list(own.select_related("user").order_by("pk"))


def _named(asker: Any, email: str) -> Manager:
    for manager in _colleagues(asker):
        if _email_of(manager).lower() == email.strip().lower():
            return manager
    raise InputError(f"no manager has the address {email!r:.100}; `stumper manager list` names them")


def _email_of(manager: Any) -> str:
    return str(manager.user.email)


def listing(asker: Any) -> list[ListedManager]:
    return [
        {"email": _email_of(manager), "since": manager.created_at, "is_you": manager.user_id == asker.pk}
        for manager in _colleagues(asker)
    ]


@transaction.atomic
def add(asker: Any, wanted: Account) -> ManagerLogin:
    # Label Studio's login form lowers an address.
    email = wanted["email"].strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise InputError(f"{wanted['email']!r:.100} is not an e-mail address") from None
    login = ManagerLogin(email=email, is_you=email == asker.email.lower(), password=None, token=None)
    if (user := accounts.User.objects.filter(email__iexact=email).first()) is None:
        login["password"] = secrets.token_urlsafe(18)
        user = accounts.User.objects.create_user(email, login["password"], username=email.partition("@")[0])
        login["token"] = tokens.issue(user)
    elif Annotator.objects.filter(user=user).exists():
        raise InputError(f"{email} is an annotator's account, which cannot manage")
    organization = accounts.organization_of(asker)
    if accounts.organization_of(user) not in (0, organization):
        raise InputError(f"{email} manages the studies of another organisation")
    accounts.grant(user, organization)
    return login


@transaction.atomic
def remove(asker: Any, wanted: Account) -> list[ListedManager]:
    manager, before = _named(asker, wanted["email"]), listing(asker)
    if _email_of(manager) == accounts.OWN_EMAIL:
        raise InputError(
            f"{_email_of(manager)} is the server's own account, and stays a manager; "
            "`stumper manager new-token` shuts out whoever knows its login"
        )
    manager.delete()
    return [listed for listed in before if listed["email"] != _email_of(manager)]


def new_token(asker: Any, wanted: TokenWanted) -> ManagerLogin:
    manager = _named(asker, asker.email if wanted["email"] is None else wanted["email"])
    # Whoever had a token could have given the account a password of their own.
    password = None if wanted["keep_password"] else secrets.token_urlsafe(18)
    if password:
        accounts.set_password(manager.user, password)
    # In no transaction, so that the old tokens buy nothing meanwhile.
    token = tokens.replace(manager)
    if _email_of(manager) == accounts.OWN_EMAIL:
        login = read_private(path := Home.from_environment().manager)
        write_private(path, login | {"token": token, "password": password or login["password"]})
    return {
        "email": _email_of(manager),
        "is_you": manager.user_id == asker.pk,
        "password": password,
        "token": token,
    }
