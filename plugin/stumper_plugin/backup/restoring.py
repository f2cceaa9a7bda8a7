import shutil
import zlib
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from pydantic import ValidationError

from stumper import InputError
from stumper._core.formats.atomic import replacing
from stumper._core.home import Home, write_private
from stumper_plugin import direct, schema
from stumper_plugin.backup import tables
from stumper_plugin.backup.contents import FOLDERS, NAME, Contents


def restore(home: Home, path: Path) -> dict[str, object]:
    """The rows come last and all at once, so one that is cut short can be run again."""
    try:
        with ZipFile(path) as archive:
            # A checksum otherwise speaks only after its member has been used.
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is damaged")
            contents = Contents.model_validate_json(archive.read(NAME))
            files = {
                name: _place_of(home, name)
                for name in archive.namelist()
                if name.startswith("files/") and name[-1] != "/"
            }
            _migrate_to(contents)
            for name, place in files.items():
                with archive.open(name) as member, replacing(place) as file:
                    shutil.copyfileobj(member, file)
            # Its old address may be that of a server which still runs.
            write_private(home.manager, {**contents.manager, "url": ""})
            home.just_restored.touch()
            _load(archive, contents)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValidationError) as error:
        cause = "it is of a newer Stumper, or damaged" if isinstance(error, ValidationError) else error
        raise InputError(f"{path}: not a whole backup that this Stumper can read ({cause})") from None
    except (DataError, IntegrityError) as error:
        raise InputError(f"{path}: the database refused its rows ({error})") from None
    return {**contents.summary(), "secret_key": contents.secret_key}


def _place_of(home: Home, name: str) -> Path:
    inside = PurePosixPath(name.removeprefix("files/"))
    if ".." in inside.parts or not any(map(inside.is_relative_to, FOLDERS)):
        raise InputError(f"the backup holds {name!r}, which has no place in a home")
    return home.path / inside


def _migrate_to(contents: Contents) -> None:
    """The next start takes it from there, as it would take the home that the backup was made of."""
    schema.check_known(contents.migrations, "the backup")
    if "project" in connection.introspection.table_names() and direct.run(
        "SELECT 1 FROM project LIMIT 1", []
    ):
        raise InputError("this home's database holds projects, which would be lost; restore into a new one")
    if set(schema.applied()) - set(contents.migrations):
        raise InputError("this home's database is of a newer Stumper than the backup; restore into a new one")
    schema.fill_if_empty(contents.migrations)
    executor = MigrationExecutor(connection)
    graph, had = executor.loader.graph, set(contents.migrations)
    last = [
        node
        for node in graph.nodes
        if node in had and not any(child.key in had for child in graph.node_map[node].children)
    ]
    if executor.migration_plan(last):
        executor.migrate(last)


@transaction.atomic
def _load(archive: ZipFile, contents: Contents) -> None:
    models = tables.models_after(contents.migrations)
    # Migrations have made rows of their own, such as permissions.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
    for name, table in contents.tables.items():
        with archive.open(f"tables/{name}.jsonl") as member:
            tables.load(models[name], member)
        if table.last_id:
            tables.set_last_id(models[name], table.last_id)
    if connection.vendor == "postgresql":
        # It would otherwise plan the checks of foreign keys, and the first requests, for empty tables.
        direct.run("ANALYZE", [])
