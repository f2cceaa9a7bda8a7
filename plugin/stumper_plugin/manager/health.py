"""What `stumper doctor` learns of a running server."""

import shutil

from django.db import connection
from redis import RedisError

from stumper._api.studies import Finding
from stumper._core.heartbeats import WORKER_ROLES, hosts
from stumper._core.home import Home
from stumper._ops.launcher.ports import healthy
from stumper_plugin import backend, queues


def findings() -> list[Finding]:
    home = Home.from_environment()
    free = shutil.disk_usage(home.path).free / 1e9
    parts = [("Database", True, connection.display_name), ("Disk", free > 1, f"{free:.1f} GB free"), _redis()]
    roles = WORKER_ROLES if queues.queue(queues.VOTES) is not None else ()
    for role in ("sweep", *roles):
        count = len(hosts(home, role))
        parts.append((f"Workers for {role}" if role != "sweep" else "Sweep", count > 0, f"{count} running"))
    for url in backend.replicas():
        up = healthy(f"{url}/health")
        parts.append(("ML backend", up, f"{url} {'answers' if up else 'does not answer'}"))
    return [Finding(name=name, ok=ok, detail=detail) for name, ok, detail in parts] + backend.devices()


def _redis() -> tuple[str, bool, str]:
    if (queue := queues.queue(queues.VOTES)) is None:
        return "Redis", True, "there is none, so the sweep runs the jobs"
    try:
        return "Redis", True, f"votes that wait to be counted: {len(queue)}"
    except RedisError as error:
        return "Redis", False, f"it does not answer ({error})"
