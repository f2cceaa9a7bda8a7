"""Which processes make a server, and how they find each other."""

import os
import re
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import httpx
from filelock import FileLock, Timeout
from rich.console import Console

from stumper._errors import InputError, ServerError
from stumper._formats.atomic import write_bytes
from stumper._home import Home, read_private, write_private
from stumper._launcher.ports import LOOPBACK, free_port, listening
from stumper._launcher.supervisor import STOP_SIGNALS, Supervisor
from stumper._terminal import step

_GUNICORN = (sys.executable, "-m", "gunicorn", "--graceful-timeout=5", "--timeout=120", "--no-control-socket")
_WORKERS = (sys.executable, "-m", "stumper_workers")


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
) -> Iterator[Server]:
    if public_url and not re.fullmatch(r"https?://[^/\s?#]+/?", public_url):
        raise InputError(f"the public URL must look like https://study.example.org, not {public_url!r}")
    if host == "0.0.0.0" and not public_url:
        console.print("Without --public-url, annotators' links will work on this machine only.")
    with ExitStack() as cleanup:
        _take(home, cleanup)
        port = free_port(host, port)
        url = f"http://{LOOPBACK if host == '0.0.0.0' else host}:{port}"
        keys, backend_port = _keys(home, database), free_port()
        environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "stumper_plugin.studio.settings",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "PYTHONUNBUFFERED": "1",
            "STUMPER_HOME": str(home.path),
            "STUMPER_PUBLIC_URL": (public_url or "").rstrip("/"),
            "STUMPER_SECRET_KEY": keys["secret_key"],
            "STUMPER_DATABASE_URL": keys["database_url"],
            "STUMPER_BACKEND_URL": f"http://{LOOPBACK}:{backend_port}",
            "STUMPER_BACKEND_SECRET": keys["backend_secret"],
        }
        supervisor = Supervisor(home.logs, environment, console.print)
        cleanup.callback(supervisor.stop)
        for number in STOP_SIGNALS:
            # Under nohup, a closed terminal should not stop the server.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)

        environment["REDIS_URL"] = os.environ.get("REDIS_URL") or _start_redis(home, supervisor, console)
        with step(console, "Starting the ML backend"):
            bind = f"--bind={LOOPBACK}:{backend_port}"
            backend = supervisor.start(
                "backend", *_GUNICORN, bind, "--threads=40", "stumper_backend.app:create_app()"
            )
            supervisor.wait_until(lambda: _healthy(f"http://{LOOPBACK}:{backend_port}/health"), backend)
        engine = "PostgreSQL" if keys["database_url"] else "SQLite"
        with step(console, f"Preparing the {engine} database (a minute or two the first time)"):
            supervisor.run("migration", sys.executable, "-m", "stumper_plugin.prepare")
        write_private(home.secrets, keys)
        with step(console, "Starting Label Studio and the workers"):
            options = (f"--bind={host}:{port}", "--workers=2", "--threads=20", "--preload")
            web = supervisor.start("web", *_GUNICORN, *options, "stumper_plugin.studio.wsgi")
            if environment["REDIS_URL"]:
                supervisor.start("worker", *_WORKERS, "votes")
            supervisor.start("sweep", *_WORKERS, "sweep")
            supervisor.wait_until(lambda: _healthy(f"{url}/health/"), web)
        login = {**read_private(home.manager), "url": url}
        write_private(home.manager, login)
        yield Server(url, login, supervisor)


def _take(home: Home, cleanup: ExitStack) -> None:
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.logs.mkdir(mode=0o700, exist_ok=True)
        cleanup.enter_context(FileLock(home.path / "up.lock", timeout=0))
    except Timeout:
        raise ServerError(
            f"Stumper is already running in {home.path}; stop it, or set STUMPER_HOME"
        ) from None
    except OSError as error:
        raise InputError(f"cannot keep Stumper's state in {home.path}: {error.strerror}") from None


def _keys(home: Home, database: str | None) -> dict[str, Any]:
    """The home's secrets. It remembers its database, so that a forgotten flag does not show an empty one."""
    keys = {
        "secret_key": secrets.token_urlsafe(48),
        "backend_secret": secrets.token_urlsafe(32),
        "database_url": "",
    }
    keys |= read_private(home.secrets)
    write_private(home.secrets, keys)
    if database:
        if not database.startswith(("postgres://", "postgresql://")):
            raise InputError("the database must be a URL such as postgresql://user:password@host:5432/name")
        if home.database.exists():
            raise InputError(
                f"{home.path} keeps its studies in SQLite; set another STUMPER_HOME for PostgreSQL"
            )
        keys["database_url"] = database
    if not keys["database_url"]:
        # It holds every answer, and SQLite would create it readable by all.
        home.database.touch(mode=0o600)
    return keys


def _start_redis(home: Home, supervisor: Supervisor, console: Console) -> str:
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


def _healthy(url: str) -> bool:
    try:
        return httpx.get(url, timeout=5, trust_env=False).is_success
    except httpx.HTTPError:
        return False
