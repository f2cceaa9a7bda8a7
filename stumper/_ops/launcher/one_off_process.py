"""Programs of the plugin's that do one thing with a home's database, and end."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from stumper._core.credentials import secret
from stumper._core.errors import InputError, ServerError
from stumper._core.home import Home, read_private, write_private
from stumper._ops.launcher import homes
from stumper._ops.results import BackupSummary

# What stands before their last words. Label Studio prints much else.
FAILURE = "Error: "
_BACKUP = "stumper_plugin.backup"


def run(variables: dict[str, str], module: str, *arguments: str) -> str:
    """Returns the last line that it printed."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    done = subprocess.run(
        command, env={**os.environ, **variables}, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        _, marker, last_words = f"\n{done.stderr}".rpartition(f"\n{FAILURE}")
        said = last_words.strip() if marker else f"{module} failed:\n{done.stderr[-1500:]}"
        raise (InputError if done.returncode == 2 else ServerError)(said)
    return done.stdout.strip().rpartition("\n")[2]


def _given_keys() -> dict[str, Any] | None:
    """Under docker-compose they come with the environment, and the home holds none."""
    given = {name: secret(f"STUMPER_{name.upper()}") for name in ("secret_key", "database_url")}
    return given if all(given.values()) else None


def back_up(home: Home, out: Path) -> BackupSummary:
    keys = _given_keys() or read_private(home.secrets)
    if not keys or not (keys["database_url"] or home.database.exists()):
        raise InputError(
            f"no server has run in {home.path}, so there is nothing to back up; is STUMPER_HOME set?"
        )
    if out.is_dir() or (out.exists() and out.suffix != ".zip"):
        raise InputError(f"{out} is there already, and is no zip file; name another, such as backup.zip")
    summary: BackupSummary = json.loads(run(homes.variables(home, keys), _BACKUP, "save", str(out)))
    return summary


def restore(home: Home, backup: Path, database: str | None) -> BackupSummary:
    if not backup.is_file():
        raise InputError(f"{backup}: no such file")
    with ExitStack() as cleanup:
        homes.take(home, cleanup)
        keys = _given_keys() or homes.keys_for(home, database)
        summary = json.loads(run(homes.variables(home, keys), _BACKUP, "restore", str(backup)))
        keys["secret_key"] = summary.pop("secret_key")
        if not _given_keys():
            write_private(home.secrets, keys)
        return cast(BackupSummary, summary)
