"""Which processes make a server, and how they find each other."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from rich.console import Console

from stumper._core import heartbeats
from stumper._core.credentials import service_url
from stumper._core.errors import InputError
from stumper._core.formats.atomic import write_bytes
from stumper._core.home import Home, read_private, write_private
from stumper._core.label_studio_version import check_version
from stumper._ops.launcher import homes
from stumper._ops.launcher.backend import device_of, load_soon, start_backend
from stumper._ops.launcher.ports import LOOPBACK, free_port, healthy, listening, reachable_url
from stumper._ops.launcher.supervisor import GUNICORN, Child, Supervisor, interrupt_on_signals
from stumper._output.progress import step

WORKERS = (sys.executable, "-m", "stumper_workers")
_WORKER_LOGS = {"votes": "worker", "short": "short-worker", "models": "models-worker"}
WEB_OPTIONS = ("--workers=2", "--threads=20", "--preload")


@dataclass(frozen=True)
class Server:
    url: str
    login: dict[str, Any]
    supervisor: Supervisor


@contextmanager
def running(
    home: Home,
    console: Console,
    host: str,
    port: int,
    database: str | None = None,
    public_url: str | None = None,
    adopt: Path | None = None,
    models: Sequence[str] = (),
) -> Iterator[Server]:
    """The backend loads `models` while the rest starts."""
    check_version()
    given_redis = service_url(os.environ.get("REDIS_URL", ""), "REDIS_URL")
    if public_url and not re.fullmatch(r"https?://[^/\s?#]+/?", public_url):
        raise InputError(f"the public URL must look like https://study.example.org, not {public_url!r}")
    if host == "0.0.0.0" and not public_url:
        console.print("Without --public-url, annotators' links will work on this machine only.")
    with ExitStack() as cleanup:
        homes.take(home, cleanup)
        if adopt:
            homes.adopt(home, adopt, database)
        port = free_port(host, port)
        url = reachable_url(host, port)
        keys, backend_port = homes.keys_for(home, database), free_port()
        backend_url = f"http://{LOOPBACK}:{backend_port}"
        own = homes.variables(home, keys, backend_url, public_url or "")
        own["STUMPER_ALLOWED_HOSTS"] = f"{host},{os.environ.get('STUMPER_ALLOWED_HOSTS', '')}"
        supervisor = Supervisor(home.logs, {**os.environ, **own}, console.print)
        cleanup.callback(supervisor.stop)
        interrupt_on_signals()

        supervisor.environment["REDIS_URL"] = given_redis or start_redis(home, supervisor, console)
        backend = start_backend(supervisor, LOOPBACK, backend_port)
        if models:
            Thread(target=load_soon, args=(backend_url, keys["backend_secret"], models), daemon=True).start()
        which = "PostgreSQL database (a minute the first time)" if keys["database_url"] else "SQLite database"
        with step(console, f"Preparing the {which}"):
            supervisor.run("migration", sys.executable, "-m", "stumper_plugin.prepare")
        write_private(home.secrets, keys)
        with step(console, "Starting Label Studio, the ML backend and the workers"):
            web = start_web(supervisor, host, port)
            supervisor.wait_until(lambda: healthy(f"{backend_url}/health"), backend)
            supervisor.wait_until(lambda: healthy(f"{url}/health/"), web)
            # Each loads Label Studio, so they would hold up the pages. Their work waits in the database.
            for role, child in (start_workers(supervisor) | {"sweep": start_sweep(supervisor)}).items():
                heartbeats.note(home, role, child.process.pid)
        console.print(device_of(backend_url, keys["backend_secret"]))
        login = {**read_private(home.manager), "url": url}
        write_private(home.manager, login)
        yield Server(url, login, supervisor)


def start_web(supervisor: Supervisor, host: str, port: int) -> Child:
    return supervisor.start(
        "web", *GUNICORN, f"--bind={host}:{port}", *WEB_OPTIONS, "stumper_plugin.studio.wsgi"
    )


def start_workers(supervisor: Supervisor) -> dict[str, Child]:
    """By role."""
    if not supervisor.environment["REDIS_URL"]:
        return {}
    return {role: supervisor.start(log, *WORKERS, role) for role, log in _WORKER_LOGS.items()}


def start_sweep(supervisor: Supervisor) -> Child:
    return supervisor.start("sweep", *WORKERS, "sweep")


def start_redis(home: Home, supervisor: Supervisor, console: Console) -> str:
    program = shutil.which("redis-server")
    if program is None:
        console.print(
            "There is no REDIS_URL and no redis-server on PATH, so the sweep will run the jobs itself."
        )
        return ""
    with step(console, "Starting Redis"):
        port, password, config = free_port(), secrets.token_hex(24), home.path / "redis.conf"
        # The password goes in a file, since anyone can read a command line.
        write_bytes(
            config, f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n'.encode(), mode=0o600
        )
        supervisor.wait_until(lambda: listening(port), supervisor.start("redis", program, str(config)))
    return f"redis://:{password}@{LOOPBACK}:{port}/0"
