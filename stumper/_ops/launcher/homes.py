"""Getting a home ready for a server: its lock, its keys and its database."""

import os
import re
import sqlite3
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from stumper._core.credentials import service_url
from stumper._core.errors import InputError, ServerError
from stumper._core.home import Home, write_private


def take(home: Home, cleanup: ExitStack) -> None:
    home.make()
    try:
        cleanup.enter_context(FileLock(home.path / "up.lock", timeout=0))
    except Timeout:
        raise ServerError(
            f"Stumper is already running in {home.path}; stop it, or set STUMPER_HOME"
        ) from None
    except OSError as error:
        raise home.unusable(error) from None


def keys_for(home: Home, database: str | None) -> dict[str, Any]:
    """The home's secrets. It remembers its database, so that a forgotten flag does not show an empty one."""
    keys = home.keys()
    if database := service_url(database or "", "the database's URL"):
        if not database.startswith(("postgres://", "postgresql://")):
            raise InputError("the database must be a URL such as postgresql://user:password@host:5432/name")
        if home.database.exists() and home.database.stat().st_size:
            raise InputError(
                f"{home.path} keeps its studies in SQLite; `stumper backup`, and `stumper restore` in "
                "another STUMPER_HOME, move them to PostgreSQL"
            )
        keys["database_url"] = database
    if not keys["database_url"]:
        _check_sqlite()
        # It holds every answer, and SQLite would create it readable by all.
        home.database.touch(mode=0o600)
    return keys


def _check_sqlite() -> None:
    # The first with RETURNING.
    if sqlite3.sqlite_version_info < (3, 35):
        raise InputError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Stumper needs 3.35 or later; use a Python "
            "that brings its own, such as uv's or conda's, or PostgreSQL with --database"
        )


def variables(
    home: Home, keys: dict[str, Any], backend_url: str = "", public_url: str = ""
) -> dict[str, str]:
    return {
        "DJANGO_SETTINGS_MODULE": "stumper_plugin.studio.settings",
        "STUMPER_HOME": str(home.path),
        "STUMPER_PUBLIC_URL": public_url,
        "STUMPER_SECRET_KEY": keys["secret_key"],
        "STUMPER_DATABASE_URL": keys["database_url"] or "",
        "STUMPER_BACKEND_URL": backend_url,
        "STUMPER_BACKEND_SECRET": keys.get("backend_secret", ""),
    }


def adopt(home: Home, folder: Path, database: str | None) -> None:
    """Makes a new home serve the Label Studio whose data folder this is, from now on."""
    folder = folder.expanduser().resolve()
    if home.label_studio.resolve() == folder:
        return
    if home.label_studio.exists() or home.database.exists():
        raise InputError(f"{home.path} has a Label Studio of its own; set a new STUMPER_HOME")
    if not (folder / ("" if database else "label_studio.sqlite3")).exists():
        raise InputError(
            f"{folder} is not the folder of a Label Studio on SQLite; for one on PostgreSQL, add --database"
        )
    # Its users' tokens are signed with this.
    saved = re.findall(
        r"^SECRET_KEY=(.+)", path.read_text() if (path := folder / ".env").exists() else "", re.M
    )
    if not (key := os.environ.get("SECRET_KEY") or "".join(saved[:1]).strip().strip("'\"")):
        raise InputError(f"{folder / '.env'} holds no SECRET_KEY; set that variable as Label Studio had it")
    write_private(home.secrets, home.keys() | {"secret_key": key, "database_url": database or ""})
    if not database:
        home.database.symlink_to(folder / "label_studio.sqlite3")
    home.label_studio.symlink_to(folder)
