import sqlite3
from contextlib import closing

import pytest
from django.apps import apps
from django.core.management import call_command

from stumper._core.home import Home
from tests import databases


def test_the_migrations_match_the_models(server, capsys):
    ours = [app.label for app in apps.get_app_configs() if app.name.startswith("stumper_plugin")]
    assert {"stumper", "stumper_crowd", "stumper_adversarial", "stumper_modality"} < set(ours)
    call_command("makemigrations", *ours, check=True, dry_run=True)
    assert "No changes detected" in capsys.readouterr().out


def rows_of(path):
    """Without times, and with content types by name, since Django makes those in any order."""
    with closing(sqlite3.connect(path)) as database:
        queries = [
            "SELECT type, name, tbl_name, sql FROM sqlite_master",
            "SELECT app, name FROM django_migrations",
            "SELECT name, status FROM core_asyncmigrationstatus",
            "SELECT app_label, model, codename, name FROM django_content_type t "
            "LEFT JOIN auth_permission p ON p.content_type_id = t.id",
        ]
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        queries += [f"SELECT '{name}', COUNT(*) FROM {name}" for name in tables]
        return {row for query in queries for row in database.execute(query)}


@pytest.mark.slow
def test_a_new_home_gets_the_database_that_migrating_gives(migrated_sqlite, tmp_path):
    printed = databases.prepare(home := Home(tmp_path))
    assert "Applying" not in printed, "run `python scripts/make_empty_database.py`"
    assert rows_of(home.database) == rows_of(migrated_sqlite)
    assert home.database.stat().st_mode & 0o077 == 0
