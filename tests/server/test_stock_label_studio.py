"""A Label Studio with no plugin gets predictions, from our server and from label-studio-ml's."""

import os
import shutil
import site
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from stumper._api.connection import Connection
from stumper._core.home import Home
from stumper._ops.launcher.ports import free_port
from tests import databases
from tests.helpers import ROOT, cli, environment, load
from tests.server.harness import Server, serving

pytestmark = pytest.mark.release


class Studio:
    def __init__(self, url, login, photos):
        self._photos = photos
        photos.mkdir()
        self.url, self.login, self._api = url, login, Connection(url, login["token"])
        self.variables = {"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": login["token"]}

    def call(self, method, path, status=200, **options):
        with self._api.streaming(path, method, **options) as response:
            response.read()
        assert response.status_code == status, response.text
        return response.json()

    def project(self, questions):
        """The image is red on the left and blue on the right. It is an upload and a local file in turn."""
        project = self.call("POST", "/api/projects/", 201, json={"title": "Questions"})["id"]
        route, image = f"/api/projects/{project}", Image.new("RGB", (400, 200), "red")
        image.paste("blue", (200, 0, 400, 200))
        image.save(file := self._photos / "a.png")
        self.call(
            "POST",
            f"{route}/import?commit_to_project=false",
            201,
            files={"a.png": ("a.png", file.read_bytes())},
        )
        [upload] = self.call("GET", f"{route}/file-uploads?all=true")
        self.call("PATCH", route, json={"label_config": cli("backend", "--label-config").stdout})
        self.call(
            "POST", "/api/storages/localfiles/", 201, json={"project": project, "path": str(self._photos)}
        )
        urls = cycle(
            ["/data/upload/" + upload["file"].partition("upload/")[2], "/data/local-files/?d=photos/a.png"]
        )
        tasks = [{"image": next(urls), "question": each} for each in questions]
        self.call("POST", f"{route}/import", 201, json=tasks)
        return project

    def retrieve_predictions(self, project):
        everything = {"selectedItems": {"all": True, "excluded": []}}
        self.call("POST", f"/api/dm/actions?id=retrieve_tasks_predictions&project={project}", json=everything)
        return sorted(self.call("GET", f"/api/predictions/?project={project}"), key=lambda each: each["task"])


@pytest.fixture(scope="module")
def old_environment(tmp_path_factory):
    """label-studio-ml with its own pins. What it lacks, such as torch, comes from the tests' own."""
    folder = tmp_path_factory.mktemp("label-studio-ml")
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]

    def install():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        python = ["--python", folder / "bin/python"]
        subprocess.run(
            [sys.executable, "-m", "pip", *python, "install", "-q", extras["label-studio-ml"][0]], check=True
        )
        [packages] = folder.glob("lib/*/site-packages")
        (packages / "rest.pth").write_text(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")
        return folder / "bin"

    with ThreadPoolExecutor(1) as while_label_studio_starts:
        yield while_label_studio_starts.submit(install)


@pytest.fixture(scope="module")
def studio(migrated_sqlite, old_environment, tmp_path_factory):
    """It starts on a migrated database, which saves a minute, and with the account that Stumper makes."""
    folder, port = tmp_path_factory.mktemp("stock"), free_port()
    home = Home(tmp_path_factory.mktemp("account"))
    shutil.copy(migrated_sqlite, home.database)
    databases.prepare(home)
    databases.copy_sqlite(home.database, folder / "label_studio.sqlite3")
    command = [Path(sys.executable).with_name("label-studio"), "start", "--no-browser", "--data-dir", folder]
    switches = dict.fromkeys(
        ["LATEST_VERSION_CHECK", "COLLECT_ANALYTICS", "ML_BLOCK_LOCAL_IP", "CI"], "false"
    )
    with serving(
        [*command, "--internal-host", "127.0.0.1", "--port", port],
        folder / "log",
        SECRET_KEY=load(home.secrets)["secret_key"],
        SENTRY_DSN="",
        FRONTEND_SENTRY_DSN="",
        LOCAL_FILES_SERVING_ENABLED="true",
        LOCAL_FILES_DOCUMENT_ROOT=folder,
        SSRF_PROTECTION_ENABLED="false",
        XDG_CONFIG_HOME=folder,
        GIT_DIR=os.devnull,
        fflag_feat_utc_210_prediction_validation_15082025="true",
        **switches,
    ) as wait_for:
        wait_for(f"http://127.0.0.1:{port}/health/")
        yield Studio(f"http://127.0.0.1:{port}", load(home.manager), folder / "photos")


def answers(predictions):
    return [each["result"][0]["value"]["text"][0] for each in predictions]


def test_a_stock_project_gets_predictions_and_shows_them(studio, example_plugin, chromium, tmp_path):
    project = studio.project(["What colour is the left?", "And the right?", ""])
    variables = studio.variables | {"PYTHONPATH": example_plugin}
    with Server(
        tmp_path / "home", "backend", "--model", "nearest-colour:red,blue", ready="Ctrl-C", **variables
    ) as ours:
        url = ours.announced_url
        secret = load(ours.home / "secrets.json")["backend_secret"]
        backend = {"project": project, "url": url, "title": "Stumper", "auth_method": "BASIC_AUTH"}
        backend |= {"basic_auth_user": "stumper"}
        assert "401" in str(studio.call("POST", "/api/ml/", 400, json=backend | {"basic_auth_pass": "wrong"}))
        attached = studio.call("POST", "/api/ml/", 201, json=backend | {"basic_auth_pass": secret})
        assert attached["readable_state"] == "Connected"

        found = studio.retrieve_predictions(project)
        assert answers(found) == ["red", "blue"]
        assert {each["model_version"] for each in found} == {"nearest-colour@1-red-blue"}
        assert studio.call("GET", f"/api/ml/{attached['id']}/versions")["versions"] == [
            found[0]["model_version"]
        ]

        page = chromium.new_page(viewport={"width": 1366, "height": 768})
        # Its tips are fetched from the internet.
        page.route(lambda url: not url.startswith(studio.url) or "heidi" in url, lambda route: route.abort())
        page.goto(f"{studio.url}/user/login/?next=/projects/{project}/data?labeling=1")
        page.fill("#email", studio.login["email"])
        page.fill("#password", studio.login["password"])
        page.keyboard.press("Enter")
        expect(page.get_by_text("What colour is the left?")).to_be_visible(timeout=60_000)
        expect(page.get_by_text("red", exact=True).first).to_be_visible()
        if folder := os.environ.get("STUMPER_SCREENSHOTS"):
            page.wait_for_timeout(1000)
            page.screenshot(path=Path(folder, "stock-prediction.png"))
        page.close()
        assert studio.retrieve_predictions(project) == found
        printed = ours.output.read_text() + "".join(path.read_text() for path in ours.home.glob("logs/*"))
        assert secret not in printed
        assert studio.login["token"] not in printed


def test_a_wrong_key_is_named_at_the_start(studio, tmp_path):
    result = cli(
        "backend", "--port", 0, STUMPER_HOME=tmp_path, **studio.variables | {"LABEL_STUDIO_API_KEY": "wrong"}
    )
    assert result.returncode == 2
    assert "refused the API key" in result.stderr


def test_label_studio_mls_own_server_runs_the_same_models(studio, old_environment, smolvlm, tmp_path):
    programs, port = old_environment.result(), free_port()
    variables = studio.variables | {"PATH": f"{programs}:{os.environ['PATH']}"}
    script = f"{ROOT}/examples/label-studio-ml/model.py:StumperModel"
    init = [programs / "label-studio-ml", "init", "served", "--script", script]
    subprocess.run(init, cwd=tmp_path, env=environment(**variables), check=True)
    start = [programs / "label-studio-ml", "start", "served", "--host", "127.0.0.1", "--port", port]
    with serving([*start, "--with", f"model={smolvlm}"], tmp_path / "log", **variables) as wait_for:
        project, url = studio.project(["What color is the left half?"]), f"http://127.0.0.1:{port}"
        wait_for(f"{url}/health")
        assert httpx.get(f"{url}/health").headers["Server"].startswith("Werkzeug/2.0.2")
        studio.call("POST", "/api/ml/", 201, json={"project": project, "url": url, "title": "Old"})
        found = studio.retrieve_predictions(project)
        assert answers(found) == ["red"]
        assert studio.retrieve_predictions(project) == found


def test_label_studio_ml_2_names_the_models_version(studio, example_plugin, tmp_path):
    port, project = free_port(), studio.project(["What colour is the left?", ""])
    variables = studio.variables | {"BASIC_AUTH_USER": "kim", "BASIC_AUTH_PASS": "secret"}
    variables |= {"PYTHONPATH": example_plugin, "STUMPER_BACKEND_MODEL": "nearest-colour:red,blue"}
    command = [sys.executable, "-P", Path(__file__).with_name("label_studio_ml_2.py"), port]
    with serving(command, tmp_path / "log", **variables) as wait_for:
        wait_for(f"http://kim:secret@127.0.0.1:{port}/health")
        backend = {"project": project, "url": f"http://127.0.0.1:{port}", "title": "Two"}
        backend |= {"auth_method": "BASIC_AUTH", "basic_auth_user": "kim", "basic_auth_pass": "secret"}
        studio.call("POST", "/api/ml/", 201, json=backend)
        found = studio.retrieve_predictions(project)
        assert (answers(found), found[0]["model_version"]) == (["red"], "nearest-colour@1-red-blue")
        assert studio.retrieve_predictions(project) == found
