import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from stumper._core.home import Home
from stumper._ops.launcher import homes
from stumper._ops.launcher.ports import free_port
from tests.server.harness import Server, serving


@pytest.fixture(scope="session")
def server(migrated_sqlite, tmp_path_factory):
    """The SQLite server that most tests share."""
    assert shutil.which("redis-server"), "Redis is not installed"
    home = Home(tmp_path_factory.mktemp("sqlite") / "home")
    # The launcher makes the folder and the files, so their permissions are its own.
    home.make()
    homes.keys_for(home, None)
    shutil.copyfile(migrated_sqlite, home.database)
    with Server(home.path) as running:
        yield running


@pytest.fixture
def migrated_home(migrated_sqlite, tmp_path):
    """A home with an empty database, which saves the minute that the first migration takes."""
    (tmp_path / "home").mkdir()
    shutil.copy(migrated_sqlite, tmp_path / "home/stumper.sqlite3")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres_server(cluster, migrate_quickly, tmp_path_factory):
    migrate_quickly(cluster.url())
    with Server(tmp_path_factory.mktemp("postgres") / "home", "up", "--database", cluster.url()) as running:
        yield running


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

    def visit(link, color_scheme="light", width=1366, on_response=None, **device):
        viewport = {"width": width, "height": 768}
        page = chromium.new_context(viewport=viewport, color_scheme=color_scheme, **device).new_page()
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
        if link:
            page.goto(link)
        return page

    yield visit
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def transformers_serve(smolvlm, tmp_path_factory):
    """SmolVLM behind a real chat API, as a served model's settings."""
    from transformers import AutoModelForImageTextToText, AutoProcessor

    folder, port = tmp_path_factory.mktemp("served") / "smol", free_port()
    # Split into 13 tiles, each image would take half a minute.
    AutoProcessor.from_pretrained(smolvlm, do_image_splitting=False).save_pretrained(folder)
    AutoModelForImageTextToText.from_pretrained(smolvlm).save_pretrained(folder)
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host", "127.0.0.1"]
    command += ["--port", port, "--device", "cpu", "--dtype", "float32"]
    with serving(command, folder.with_name("serve.log")) as wait_for:
        wait_for(f"http://127.0.0.1:{port}/health")
        yield {"model": str(folder), "base_url": f"http://127.0.0.1:{port}/v1"}
