"""Which workers run. Redis cannot say: it forgets them when it is emptied, and during a long job."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from stumper._core.home import Home

WORKER_ROLES = ("votes", "short", "models")
_EVERY_SECONDS = 3


def note(home: Home, role: str, pid: int) -> None:
    """That process counts as running for a while."""
    home.heartbeats.mkdir(exist_ok=True)
    (home.heartbeats / f"{role}@{socket.gethostname()}@{pid}").touch()


def beat(home: Home, role: str) -> None:
    """It never returns."""
    while True:
        with suppress(OSError):  # The disk may be full for a while.
            note(home, role, os.getpid())
            for path in home.heartbeats.iterdir():
                if _age(path) > 3600:
                    path.unlink()
        time.sleep(_EVERY_SECONDS)


def hosts(home: Home, role: str) -> list[str]:
    """One for each process of that role."""
    return [
        path.name.split("@")[1]
        for path in home.heartbeats.glob(f"{role}@*")
        if _age(path) < 5 * _EVERY_SECONDS
    ]


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
