"""`python -m stumper_workers votes` or `models` works off those jobs, and `... sweep` runs the sweep."""

import argparse
import os
from importlib import import_module
from threading import Thread

import django
from django.conf import settings
from redis import Redis
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from stumper._heartbeats import beat
from stumper._home import Home
from stumper._imports import for_good


class _ModelsWorker(SimpleWorker):
    def request_stop(self, signum: object, frame: object) -> None:
        """RQ would finish the job first, which may take hours. It resumes from its checkpoint."""
        os._exit(0)


# RQ's default worker forks for each job. A vote job takes less time than that, and a model job starts its
# own process.
_WORKERS = {"votes": SimpleWorker, "models": _ModelsWorker}
# Those that are short, and that people wait for, come first.
_QUEUES = {"votes": ["votes"], "models": ["media", "forests", "reports", "models", "masks"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="stumper_workers")
    parser.add_argument("role", choices=[*_WORKERS, "sweep"])
    role = parser.parse_args().role
    with for_good():
        django.setup()
    Thread(target=beat, args=(Home.from_environment(), role), daemon=True).start()
    if role == "sweep":
        import_module("stumper_workers.sweep").run()
    else:
        redis = Redis.from_url(settings.STUMPER_REDIS_URL)
        _WORKERS[role](_QUEUES[role], connection=redis, serializer=JSONSerializer).work(
            logging_level="WARNING"
        )


if __name__ == "__main__":
    main()
