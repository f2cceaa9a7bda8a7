"""`python -m stumper_workers.health ROLE` fails unless that runs here. It loads no Django, so it is quick."""

import os
import socket
import sys

from redis import Redis
from rq import Worker

from stumper._home import Home

if (role := sys.argv[1]) == "sweep":
    sys.exit(not Home.from_environment().is_swept())
workers = Worker.all(connection=Redis.from_url(os.environ["REDIS_URL"]))
sys.exit(not any(each.hostname == socket.gethostname() and role in each.queue_names() for each in workers))
