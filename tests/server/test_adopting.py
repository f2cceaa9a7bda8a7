"""The plugin is added to a Label Studio that has been in use."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from stumper import InputError, Stumper
from stumper._ops.launcher.ports import free_port
from tests.helpers import cli, pictures
from tests.server.harness import Server, serving
from tests.studies.accounts import through_the_form
from tests.studies.people import people, stump

pytestmark = pytest.mark.release

OWNER = "owner@example.org"
CONFIG = (
    '<View><Image name="i" value="$image"/><Choices name="c" toName="i"><Choice value="A"/></Choices></View>'
)
RESULT = {"result": [{"from_name": "c", "to_name": "i", "type": "choices", "value": {"choices": ["A"]}}]}


def as_before_stumper(database):
    """Making a stock database anew would take a minute."""
    with closing(sqlite3.connect(database)) as db, db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table.startswith("stumper"):
                db.execute(f"DROP TABLE {table}")
            elif table != "django_migrations":
                db.execute(f'DELETE FROM "{table}"')
        db.execute("DELETE FROM django_migrations WHERE app LIKE 'stumper%'")


def test_its_projects_users_and_tokens_keep_working(migrated_sqlite, new_study, tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    # One key in fifty that Label Studio makes up starts with $, and then none of its tokens work.
    (folder / ".env").write_text("\nSECRET_KEY=k$y%0%is1^-7&1@%5&=ee#tb(\n")
    as_before_stumper(shutil.copy(migrated_sqlite, folder / "label_studio.sqlite3"))
    url, program = f"http://127.0.0.1:{(port := free_port())}", Path(sys.executable).with_name("label-studio")
    command = [
        program,
        "start",
        "--no-browser",
        "--data-dir",
        folder,
        "--internal-host",
        "127.0.0.1",
        "--port",
        port,
    ]
    offline = dict.fromkeys(["LATEST_VERSION_CHECK", "COLLECT_ANALYTICS", "CI"], "false")
    offline["GIT_DIR"] = os.devnull
    image = (pictures(tmp_path / "images", 1) / "001.png").read_bytes()
    with serving(
        command, folder / "log", SENTRY_DSN="", FRONTEND_SENTRY_DSN="", XDG_CONFIG_HOME=folder, **offline
    ) as wait_for:
        wait_for(f"{url}/health/")
        owner = through_the_form(url, "/user/signup/", OWNER)
        project = owner.post("/api/projects/", json={"title": "Theirs", "label_config": CONFIG}).json()["id"]
        owner.post(f"/api/projects/{project}/import", files={"a.png": ("a.png", image)}).raise_for_status()
        [task] = owner.get(f"/api/tasks/?project={project}").json()["tasks"]
        owner.post(f"/api/tasks/{task['id']}/annotations/", json=RESULT).raise_for_status()
        token = owner.post("/api/token/").json()["token"]

    wrong = cli("up", "--port", 0, "--adopt", tmp_path, STUMPER_HOME=tmp_path / "home")
    assert "is not the folder of a Label Studio" in " ".join(wrong.stderr.split())
    with Server(tmp_path / "home", "up", "--adopt", str(folder)) as ours:
        study = new_study(ours)
        stump(study, people(study, 1)[0])
        owner = through_the_form(ours.url, "/user/login/", OWNER)
        assert [each["title"] for each in owner.get("/api/projects/").json()["results"]] == ["Theirs"]
        assert owner.get(task["data"]["image"]).content == image
        owner.post(f"/api/tasks/{task['id']}/annotations/", json=RESULT).raise_for_status()
        assert len(Stumper(ours.url, token).label_studio.annotations.list(task["id"])) == 2
        assert not ours.errors()

        # They manage no study until they are asked to, and then keep their own projects.
        theirs = Stumper(ours.url, token)
        with pytest.raises(InputError, match="not a manager"):
            theirs.studies()
        ours.client.managers.add(OWNER)
        assert theirs.study(study.name).status()["annotators"] == 1
        assert new_study(SimpleNamespace(client=theirs)).name in [each.name for each in ours.client.studies()]
        assert [each["title"] for each in owner.get("/api/projects/").json()["results"]] == ["Theirs"]
        with pytest.raises(AssertionError):
            through_the_form(ours.url, "/user/signup/", email="stranger@example.org")
