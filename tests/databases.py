"""Empty, migrated databases. The first migration takes a minute, so its result is kept between runs."""

import hashlib
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from scripts.make_empty_database import migrate
from stumper._core.home import Home
from stumper._ops.launcher import homes
from tests.helpers import ROOT, environment


def migrated_sqlite(cache):
    """A file to copy."""

    def make(path):
        with tempfile.TemporaryDirectory() as folder:
            # The long way, since a test compares the short one with this.
            migrate(home := Home(Path(folder)))
            prepare(home)
            copy_sqlite(home.database, path)

    return _cached(cache / f"{_digest()}.sqlite3", make)


def migrated_postgres(cache, cluster):
    """A dump for `restore`."""

    def make(path):
        url = cluster.create("from_nothing")
        with tempfile.TemporaryDirectory() as folder:
            prepare(Home(Path(folder)), url)
        subprocess.run([cluster.programs / "pg_dump", "-f", path, url], check=True)

    [(release,)] = cluster.sql("SHOW server_version_num")
    return _cached(cache / f"{_digest()}-{release}.sql", make)


def restore(cluster, dump, url):
    subprocess.run([cluster.programs / "psql", "-qf", dump, url], check=True, capture_output=True)


def prepare(home, url=None):
    """Migrates and makes the manager's account, as `stumper up` does."""
    variables = environment(**homes.variables(home, homes.keys_for(home, url)))
    command = [sys.executable, "-m", "stumper_plugin.prepare"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_sqlite(path, destination):
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(destination)) as copy:
        source.backup(copy)


def _digest():
    digest = hashlib.sha256(f"{version('label-studio')} {version('django')}".encode())
    for path in sorted(ROOT.glob("plugin/**/migrations/*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _cached(path, make):
    # The other process of a parallel run may be making it.
    with FileLock(path.with_name(f"{path.name}.lock")):
        if not path.exists():
            partial = path.with_name(f"{path.name}.partial")
            partial.unlink(missing_ok=True)
            make(partial)
            partial.rename(path)
    return path
