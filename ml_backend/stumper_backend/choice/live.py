"""A masked model that scores writers' questions as they come, one at a time."""

import threading
from concurrent.futures import Future
from pathlib import Path

import numpy as np
from PIL import Image

from stumper._core.home import Home
from stumper._kinds.clips.masking import LIVE, Asked, Recipe
from stumper_backend.choice.cutting import Cutter
from stumper_backend.choice.interface import Probabilities
from stumper_backend.choice.loading import load
from stumper_backend.choice.question import AUDIO_RATE, Question, masked
from stumper_backend.engine.pool import Loaded

# About 10 MB each.
_SPANS = 24


class LiveChoice:
    def __init__(self, home: Home, recipe: Recipe) -> None:
        self._model, self._cutter, self._turn = load(recipe), Cutter(home, recipe, _SPANS), threading.Lock()
        self.version = self._model.version
        # Its encoders load when they are first needed, which must not be in front of a writer.
        media = [Image.new("RGB", (320, 240), "gray")], "Hello.", np.zeros(AUDIO_RATE, np.float32)
        self._score(
            masked(Question("Is it gray?", ["yes", "no"], *media), frozenset(recipe.modalities)), None
        )

    def ask(self, asked: Asked, weights: Path | None) -> Future[Probabilities]:
        answer = Future[Probabilities]()

        def work() -> None:
            with self._turn:
                if answer.set_running_or_notify_cancel():
                    try:
                        answer.set_result(self._score(self._cutter.question(asked), weights))
                    except Exception as error:
                        answer.set_exception(error)

        # A thread that stayed would keep its OpenMP workers, and slow the other models' runner down.
        threading.Thread(target=work, daemon=True).start()
        return answer

    def _score(self, question: Question, weights: Path | None) -> Probabilities:
        return self._model.under_every_mask(self._model.span([question]), weights)[0]


def load_live(home: Home, name: str) -> Loaded[LiveChoice]:
    model = LiveChoice(home, Recipe.model_validate_json(name.removeprefix(LIVE)))
    return Loaded(model, model.version)
