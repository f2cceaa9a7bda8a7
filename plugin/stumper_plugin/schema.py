"""Which migrations a database has had, and a quick way through the first ones."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from stumper import InputError

EMPTY_DATABASE = Path(__file__).with_name("empty_database.sql")


def applied() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def fill_if_empty(allowed: Iterable[tuple[str, str]] | None = None) -> None:
    """Gives a new SQLite database what migrating would, without running the migrations.

    It does nothing unless all of that is `allowed`, which by default is what is installed.
    """
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(EMPTY_DATABASE.read_text(encoding="utf-8"))
        if set(empty.execute("SELECT app, name FROM django_migrations")) <= set(allowed or _known()):
            empty.backup(connection.connection)


def _known() -> set[tuple[str, str]]:
    on_disk = MigrationLoader(None).disk_migrations
    return {*on_disk, *(replaced for migration in on_disk.values() for replaced in migration.replaces)}


def check_known(migrations: Iterable[tuple[str, str]], of_what: str) -> None:
    """Older code would misread newer tables, or write rows that lack their columns."""
    known = _known()
    last = dict(sorted(known))
    # A Label Studio that has been upgraded for years also remembers migrations which have since been dropped.
    for app, name in migrations:
        if (app, name) not in known and (app.startswith("stumper") or name > last.get(app, name)):
            maker = "Stumper" if app.startswith("stumper") else "Label Studio"
            raise InputError(
                f"{of_what} is of a newer {maker} (migration {app}.{name}); upgrade this Stumper"
            )
