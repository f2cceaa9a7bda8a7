"""What `stumper doctor` learns of a running server. A finding is a name, a verdict and a detail."""

import shutil

from django.db import connection
from redis import RedisError
from rq import Worker

from stumper._home import Home
from stumper._launcher.ports import healthy
from stumper_plugin import backend, queues

Finding = tuple[str, bool, str]


def findings() -> list[Finding]:
    home = Home.from_environment()
    free, swept = shutil.disk_usage(home.path).free / 1e9, home.is_swept()
    return [
        ("Database", True, connection.display_name),
        ("Disk", free > 1, f"{free:.1f} GB free"),
        ("Sweep", swept, "running" if swept else "silent for a minute, so rounds and long jobs stand still"),
        *_workers(),
        *(
            ("ML backend", up := healthy(f"{url}/health"), f"{url} {'answers' if up else 'does not answer'}")
            for url in backend.replicas()
        ),
    ]


def _workers() -> list[Finding]:
    found = []
    for name in (queues.VOTES, queues.MODELS):
        if (queue := queues.queue(name)) is None:
            return [("Redis", True, "there is none, so the sweep runs the jobs")]
        try:
            count = len(Worker.all(queue=queue))
        except RedisError as error:
            return [("Redis", False, f"it does not answer ({error})")]
        found.append((f"Workers for {name}", count > 0, f"{count} known to Redis"))
    return found
