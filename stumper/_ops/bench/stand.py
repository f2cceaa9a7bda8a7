"""Generated studies, each in a database of its own, and servers on them with and without the plugin."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
from rich.console import Console

from stumper._core.hardware import processor
from stumper._core.home import Home, read_private
from stumper._core.http import client_for
from stumper._ops.bench.postgres import Cluster, temporary_cluster
from stumper._ops.launcher import homes, stack
from stumper._ops.launcher.ports import LOOPBACK, free_port, healthy, reachable_url
from stumper._ops.launcher.supervisor import Supervisor, interrupt_on_signals
from stumper._output.progress import step
from stumper._sdk.client import Stumper
from stumper._sdk.study import Study

STUDY = "generated"


@dataclass(frozen=True)
class Site:
    name: str
    home: Home
    environment: dict[str, str]

    @property
    def facts(self) -> dict[str, Any]:
        return read_private(self.home.path / "generated.json")

    @property
    def login(self) -> dict[str, Any]:
        return read_private(self.home.manager)

    def study(self, url: str) -> Study:
        return Stumper(url, self.login["token"]).study(STUDY)

    @contextmanager
    def manager(self, url: str) -> Iterator[httpx.Client]:
        """Signed in to the dashboard."""
        with client_for(url, timeout=300) as http:
            [token] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', http.get("/user/login/").text)
            http.post("/user/login/", data={**self.login, "csrfmiddlewaretoken": token})
            yield http


class Stand:
    def __init__(
        self, folder: Path, cluster: Cluster | None, console: Console, template: str = "template0"
    ) -> None:
        self.folder, self.cluster, self.console = folder, cluster, console
        self._empty = self._site("empty", cluster.create("empty", template) if cluster else "")
        with step(console, "Preparing the database"), self.supervising(self._empty) as supervisor:
            supervisor.run("migration", sys.executable, "-m", "stumper_plugin.prepare")

    def _site(self, name: str, database_url: str) -> Site:
        (home := Home(self.folder / name)).make()
        # There is no model in these tasks, and so no backend.
        own = homes.variables(home, home.keys() | {"database_url": database_url})
        return Site(name, home, {**os.environ, **own, "REDIS_URL": ""})

    def copy(self, site: Site, name: str) -> Site:
        shutil.copytree(site.home.path, self.folder / name)
        return self._site(name, self.cluster.create(name, site.name) if self.cluster else "")

    def generate(self, name: str, tasks: int, people: int, image_bytes: int = 100) -> Site:
        site = self.copy(self._empty, name)
        with step(self.console, f"Generating {tasks:,} tasks"), self.supervising(site) as supervisor:
            sizes = map(str, (tasks, people, image_bytes))
            supervisor.run("generation", sys.executable, "-m", "stumper_plugin.bench", *sizes)
        return site

    @contextmanager
    def supervising(self, site: Site, **variables: str) -> Iterator[Supervisor]:
        supervisor = Supervisor(site.home.logs, site.environment | variables, lambda text: None)
        try:
            yield supervisor
        finally:
            supervisor.stop()

    @contextmanager
    def serving(self, site: Site, *, plugin: bool = True, workers: bool = False) -> Iterator[str]:
        """Yields the server's address."""
        settings = {} if plugin else {"DJANGO_SETTINGS_MODULE": "stumper_plugin.studio.baseline"}
        with self.supervising(site, **settings) as supervisor:
            if workers:
                supervisor.environment["REDIS_URL"] = stack.start_redis(site.home, supervisor, self.console)
                stack.start_workers(supervisor)
                stack.start_sweep(supervisor)
            url = reachable_url(LOOPBACK, port := free_port())
            supervisor.wait_until(
                lambda: healthy(f"{url}/health/"), stack.start_web(supervisor, LOOPBACK, port)
            )
            yield url

    def describe(self) -> dict[str, Any]:
        database = f"PostgreSQL {self.cluster.sql('SHOW server_version')[0][0]}" if self.cluster else "SQLite"
        return {
            **processor(),
            "database": database,
            "label_studio": version("label-studio"),
            "gunicorn": " ".join(stack.WEB_OPTIONS),
        }


@contextmanager
def standing(console: Console, sqlite: bool) -> Iterator[Stand]:
    interrupt_on_signals()
    with ExitStack() as cleanup:
        cluster = None if sqlite else cleanup.enter_context(temporary_cluster())
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="stumper-bench-"))
        yield Stand(Path(folder), cluster, console)
