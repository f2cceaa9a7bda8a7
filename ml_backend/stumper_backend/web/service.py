"""What the routes share. Only a model that is loaded here needs torch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from werkzeug.exceptions import ServiceUnavailable

from stumper._api.studies import Finding
from stumper._core.home import Home
from stumper._core.models import MOST_WAITING, cache_bytes, require_extra, runs_local_models
from stumper._kinds.clips.masking import LIVE
from stumper_backend.engine.pool import Loaded, Pool

if TYPE_CHECKING:
    from stumper_backend.choice.live import LiveChoice
    from stumper_backend.engine.loader import Loader
    from stumper_backend.engine.runner import Runner
    from stumper_backend.models.interface import Model

RETRY_AFTER_SECONDS = 2


class Service:
    def __init__(self, home: Home, pool: "Pool[Model] | None" = None, runner: "Runner | None" = None) -> None:
        self._runner, self._lock = runner, threading.Lock()
        self.home, self.places = home, threading.Semaphore(MOST_WAITING)
        self.pool, self.masked = pool or Pool(self._load), Pool(self._load_masked)

    @property
    def runner(self) -> "Runner":
        from stumper_backend.engine.runner import Runner

        with self._lock:
            self._runner = self._runner or Runner(cache_bytes())
            return self._runner

    @cached_property
    def device(self) -> Finding:
        if not runs_local_models():
            return Finding(
                name="Device", ok=True, detail="none, since only served models work without torch."
            )
        from stumper_backend.models.device_report import report

        return report()

    def pool_of(self, name: str) -> Pool[Any]:
        return self.masked if name.startswith(LIVE) else self.pool

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        """The server has more threads than places, so /health and /setup always find one."""
        if not self.places.acquire(blocking=False):
            raise ServiceUnavailable("too many questions are waiting", retry_after=RETRY_AFTER_SECONDS)
        try:
            yield
        finally:
            self.places.release()

    @cached_property
    def _loader(self) -> "Loader":
        from stumper_backend.engine.loader import Loader

        return Loader()

    def _load(self, name: str) -> "Loaded[Model]":
        require_extra("models", "torch", "transformers")
        return self._loader(name)

    def _load_masked(self, name: str) -> "Loaded[LiveChoice]":
        from stumper_backend.choice.live import load_live

        return load_live(self.home, name)
