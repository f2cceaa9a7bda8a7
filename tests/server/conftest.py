import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from stumper._bench.postgres import temporary_cluster
from tests.helpers import pictures
from tests.server.harness import Server
from tests.server.viewers import cut, question, write_data_set

_numbers = count(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The SQLite server that most tests share. It starts from nothing."""
    assert shutil.which("redis-server"), "Redis is not installed"
    with Server(tmp_path_factory.mktemp("sqlite") / "home") as running:
        with (
            closing(sqlite3.connect(running.home / "stumper.sqlite3")) as source,
            closing(sqlite3.connect(running.home.with_name("migrated.sqlite3"))) as copy,
        ):
            source.backup(copy)
        yield running


@pytest.fixture
def migrated_home(server, tmp_path):
    """A home with an empty database, which saves the minute that the first migration takes."""
    (tmp_path / "home").mkdir()
    shutil.copy(server.home.with_name("migrated.sqlite3"), tmp_path / "home/stumper.sqlite3")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def cluster():
    with temporary_cluster(fsync="off") as running:
        yield running


@pytest.fixture(scope="session")
def starting_postgres_server(cluster, tmp_path_factory):
    starting = Server(tmp_path_factory.mktemp("postgres") / "home", "up", "--database", cluster.url())
    yield starting
    starting.stop()


@pytest.fixture(scope="session", autouse=True)
def _migrate_postgres_while_other_tests_run(request):
    if any("postgresql" in test.name for test in request.session.items):
        request.getfixturevalue("starting_postgres_server")


@pytest.fixture(scope="session")
def postgres_server(cluster, starting_postgres_server):
    running = starting_postgres_server.wait_until_ready()
    dump = [cluster.programs / "pg_dump", "-f", running.home.with_name("migrated.sql"), cluster.url()]
    subprocess.run(dump, check=True)
    return running


@pytest.fixture(scope="session")
def migrate_quickly(cluster, postgres_server):
    """Gives the PostgreSQL database at a URL what the first migration would, in seconds."""
    psql = [cluster.programs / "psql", "-qf", postgres_server.home.with_name("migrated.sql")]
    return lambda url: subprocess.run([*psql, url], check=True, capture_output=True)


@pytest.fixture(params=["server", "postgres_server"], ids=["sqlite", "postgresql"])
def each_server(request):
    running = request.getfixturevalue(request.param)
    errors = running.errors()
    yield running
    assert running.errors() == errors, f"a traceback was logged in {running.home}"


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which(os.environ.get("STUMPER_CHROMIUM", "chromium"))
    assert program, "Chromium is not installed"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        browser.program = program
        yield browser


@pytest.fixture
def visit(chromium, server):
    """Opens a link in a new profile. `page.faults` collects errors, dialogs and requests to other hosts."""

    def visit(link, color_scheme="light", width=1366, on_response=None):
        page = chromium.new_context(
            viewport={"width": width, "height": 768}, color_scheme=color_scheme
        ).new_page()
        page.faults = faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request",
            lambda each: each.url.startswith((server.url, "blob:", "data:")) or faults.append(each.url),
        )
        if on_response:
            page.on("response", on_response)
        page.goto(link)
        return page

    yield visit
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def new_study(tiny_model, tmp_path):
    def new_study(server, images=1, **settings):
        name = f"study-{next(_numbers)}"
        study = server.client.create(
            {"name": name, "kind": "adversarial", "models": [tiny_model], "retrain": False, **settings}
        )
        if images:
            study.add(pictures(tmp_path / name, images))
        return study

    return new_study


@pytest.fixture
def modality_study(tmp_path):
    """Each question gets a clip of its own, unless it names one. A number stands for that many questions."""

    def modality_study(server, questions=1, **settings):
        name = f"study-{next(_numbers)}"
        study = server.client.create({"name": name, "kind": "modality", "fully_voted": 0, **settings})
        rows = list(map(question, range(questions))) if isinstance(questions, int) else questions
        if rows:
            assert study.add(write_data_set(tmp_path / name, rows))["problems"] == []
            cut(study)
        return study

    return modality_study
