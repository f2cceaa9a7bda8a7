"""The routes for who manages a server's studies."""

from typing_extensions import TypedDict

from stumper._api.routes import Flag, Nothing, Route, Timestamp


class Account(TypedDict):
    email: str


class ListedManager(Account):
    since: Timestamp
    is_you: bool


class ManagerLogin(Account):
    """It holds only the secrets that have just been made."""

    is_you: bool
    password: str | None
    token: str | None


class TokenWanted(TypedDict):
    # The asker's own, if there is none.
    email: str | None
    keep_password: Flag


MANAGERS = Route("GET", "managers/", Nothing, list[ListedManager])
ADD_MANAGER = Route("POST", "managers/", Account, ManagerLogin)
REMOVE_MANAGER = Route("DELETE", "managers/", Account, list[ListedManager])
NEW_TOKEN = Route("POST", "managers/token/", TokenWanted, ManagerLogin)
