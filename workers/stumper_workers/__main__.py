"""`python -m stumper_workers votes` works off the votes queue, and `... sweep` runs the sweep."""

import argparse
from importlib import import_module

import django
from django.conf import settings
from redis import Redis
from rq import SimpleWorker
from rq.serializers import JSONSerializer


def main() -> None:
    parser = argparse.ArgumentParser(prog="stumper_workers")
    parser.add_argument("role", choices=["votes", "sweep"])
    role = parser.parse_args().role
    django.setup()
    if role == "sweep":
        import_module("stumper_workers.sweep").run()
    else:
        # Vote jobs take milliseconds, less than the fork that RQ's default worker makes for each.
        redis = Redis.from_url(settings.STUMPER_REDIS_URL)
        SimpleWorker([role], connection=redis, serializer=JSONSerializer).work(logging_level="WARNING")


if __name__ == "__main__":
    main()
