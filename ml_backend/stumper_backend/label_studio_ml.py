"""Stumper's models for the label-studio-ml package's own server, in version 2 or 1.0.9."""

import os
import time
from functools import cache
from pathlib import Path
from typing import Any

from label_studio_ml.model import LabelStudioMLBase

from stumper._core.model_names import BLIP
from stumper._core.models import anchored, cache_bytes
from stumper_backend.engine.loader import Loader
from stumper_backend.engine.pool import Pool
from stumper_backend.engine.runner import Runner
from stumper_backend.models.interface import Model
from stumper_backend.studio import predictions
from stumper_backend.studio.label_config import blanks_in
from stumper_backend.studio.media import Media

__all__ = ["StumperModel"]


@cache
def _shared() -> tuple[Pool[Model], Runner, Media]:
    """That server builds a new object for each request, so the weights are kept outside it."""
    return Pool(Loader()), Runner(cache_bytes()), Media.from_environment()


class StumperModel(LabelStudioMLBase):  # type: ignore[misc]
    """Answers image-and-question tasks with `model`, or STUMPER_BACKEND_MODEL, or BLIP."""

    TRAIN_EVENTS = ()

    def __init__(self, *project: Any, model: str | None = None, **options: Any) -> None:
        self._name = anchored(model or os.environ.get("STUMPER_BACKEND_MODEL") or BLIP, Path())
        self._pool, self._runner, self._media = _shared()
        self._names_its_version = False
        super().__init__(*project, **options)
        # In version 1, only /setup passes a host. Each webhook builds an object too, in a process of its own.
        if "hostname" in options:
            self._start_loading()

    def setup(self) -> None:
        """Only version 2 calls this, and only it can tell Label Studio the model's version."""
        self._names_its_version = True
        self.set("model_version", self._start_loading() or "loading")

    def _start_loading(self) -> str | None:
        """Gives the version if it is ready. Label Studio waits only three seconds for /setup."""
        if self.label_config:
            blanks_in(self.label_config)
        loading = self._pool.model(self._name)
        return loading.result().version if loading.done() else None

    def predict(self, tasks: list[dict[str, Any]], **options: Any) -> list[Any]:
        deadline = time.monotonic() + predictions.TIME_LIMIT_SECONDS
        model = self._runner.answerer(self._pool.model(self._name).result(predictions.TIME_LIMIT_SECONDS))
        predicted = predictions.predict(model, self._media, self.label_config, tasks, deadline)
        # With another version than /setup gives, Label Studio would store them again at every fetch.
        version = {"model_version": model.version} if self._names_its_version else {}
        return [result | version if result else [] for result in predicted.results]
