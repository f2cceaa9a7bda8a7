from stumper._api.connection import Connection
from stumper._api.managers import (
    ADD_MANAGER,
    MANAGERS,
    NEW_TOKEN,
    REMOVE_MANAGER,
    ListedManager,
    ManagerLogin,
)


class Managers:
    """The accounts that may manage every study on a server. Get it from `Stumper.managers`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, email: str) -> ManagerLogin:
        """If the address has no account, this makes one, and gives its password and token."""
        return ADD_MANAGER.call(self._connection, {"email": email})

    def remove(self, email: str) -> list[ListedManager]:
        """Their account stays, and reaches no study. Returns those who are left."""
        return REMOVE_MANAGER.call(self._connection, {"email": email})

    def new_token(self, email: str | None = None, *, keep_password: bool = False) -> ManagerLogin:
        """Ends all of a manager's tokens and logins, by default your own. Gives a new token and password."""
        login = NEW_TOKEN.call(self._connection, {"email": email, "keep_password": keep_password})
        if login["is_you"] and login["token"]:
            self._connection.change_key(login["token"])
        return login

    def list(self) -> list[ListedManager]:
        return MANAGERS.call(self._connection)
