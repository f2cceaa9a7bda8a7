"""Writes the SQLite database that every migration leaves, as SQL. A new home starts from that."""

import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from os import environ
from pathlib import Path

from stumper._core.home import Home
from stumper._ops.launcher import homes

TARGET = Path(__file__).resolve().parent.parent / "plugin/stumper_plugin/empty_database.sql"
HEADER = "-- Written by scripts/make_empty_database.py, from Stumper's and Label Studio's migrations."


def migrate(home: Home) -> None:
    variables = {**environ, **homes.variables(home, homes.keys_for(home, None))}
    command = [sys.executable, "-m", "django", "migrate", "--no-input", "--skip-checks"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def statements(database: Path) -> list[str]:
    with closing(sqlite3.connect(database)) as connection:
        dumped = list(connection.iterdump())
    return [re.sub(r"'\d{4}-\d\d-\d\d [\d:.]+'", "CURRENT_TIMESTAMP", statement) for statement in dumped]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        migrate(home := Home(Path(folder)))
        TARGET.write_text("\n".join([HEADER, *statements(home.database), ""]), encoding="utf-8")
