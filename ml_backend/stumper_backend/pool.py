"""Loads each model once, in the background, and runs its questions one at a time."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stumper_backend.blip import Blip

logger = logging.getLogger(__name__)


def _load(name: str) -> "Blip":
    # Importing torch takes seconds, which the server's start should not wait for.
    from stumper_backend.blip import Blip

    return Blip(name)


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._models: dict[str, Future[Blip]] = {}
        self._loader = ThreadPoolExecutor(1)
        # One question already uses every core.
        self._runner = ThreadPoolExecutor(1)

    def model(self, name: str) -> "Future[Blip]":
        """A failed load is handed out once, and tried again on the call after that."""
        with self._lock:
            if name not in self._models:
                self._models[name] = self._loader.submit(_load, name)
            found = self._models[name]
            if found.done() and (error := found.exception()):
                logger.error("Cannot load %s", name, exc_info=error)
                del self._models[name]
            return found

    def answer(self, name: str, image: Path, question: str, wait_seconds: float) -> tuple[str, str]:
        """Returns the answer and the model's version, or raises TimeoutError."""
        deadline = time.monotonic() + wait_seconds
        model = self.model(name).result(wait_seconds)
        asked = self._runner.submit(model.answer, image, question)
        try:
            return asked.result(deadline - time.monotonic()), model.version
        finally:
            # Nobody waits for it any more, so it must not hold up those who do.
            asked.cancel()
