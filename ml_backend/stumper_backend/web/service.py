"""What the routes share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from werkzeug.exceptions import ServiceUnavailable

from stumper._home import Home
from stumper._models import MOST_WAITING
from stumper_backend.engine.pool import Pool
from stumper_backend.engine.runner import Runner

RETRY_AFTER_SECONDS = 2


@dataclass(frozen=True)
class Service:
    home: Home
    pool: Pool
    runner: Runner
    places: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MOST_WAITING))

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        """The server has more threads than places, so /health and /setup always find one."""
        if not self.places.acquire(blocking=False):
            raise ServiceUnavailable("too many questions are waiting", retry_after=RETRY_AFTER_SECONDS)
        try:
            yield
        finally:
            self.places.release()
